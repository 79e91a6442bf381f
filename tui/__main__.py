"""`python -m fuzzeval.tui`, which is `fuzzeval-tui` under a known interpreter."""

from fuzzeval.tui.cli.main import main

main()
