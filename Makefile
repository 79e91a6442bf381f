PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: help setup run test test-endpoint lint format snapshots screenshots bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "FuzzEval needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

setup: $(UV) ## Install FuzzEval and its development tools into .venv
	@$(UV) sync --quiet --all-extras --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	@# uv compiles only site-packages. Under PYTHONDONTWRITEBYTECODE, every process would compile FuzzEval again.
	@$(BIN)/python -m compileall -qq build/__editable__* engine/guest sandbox

run: setup ## Launch the app; pass arguments with ARGS="humaneval mbpp"
	@$(BIN)/fuzzeval-tui $(ARGS)

test: setup ## Run the tests; those in tests/containers come last, and need Docker and a base image
	$(BIN)/pytest -n 2 $(or $(ARGS),--ignore tests/containers)
	$(if $(ARGS),,$(BIN)/pytest -n 2 --dist loadfile -rsfE tests/containers)

test-endpoint: setup ## Generate, grade, certify and select with a real local model; needs micromamba and 3 GB
	PYTHON=$(PYTHON) tests/endpoint/llama.sh setup
	FUZZEVAL_TEST_ENDPOINT=1 $(BIN)/pytest tests/endpoint $(ARGS)

lint: setup ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy benchmarks/*.py benchmarks/drivers/*.py
	$(BIN)/lint-imports

format: setup ## Format the code and sort its imports
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

snapshots: setup ## Accept the current look of the screens
	$(BIN)/pytest tests/tui --snapshot-update

screenshots: setup ## Draw the pictures in docs/ from the running app, and list its keys
	$(BIN)/python docs/keys.py
	$(BIN)/python docs/screenshots.py

bench: setup ## Measure speed beside the peers; pick benchmarks with ARGS="loop easy"
	$(BIN)/python benchmarks/run.py $(ARGS)
