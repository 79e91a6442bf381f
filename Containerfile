# The whole app in an image. See "The app in a container" in docs/reference/sandbox.md.
# The base needs apt, and Python 3.11 or later with its venv module.
ARG BASE_IMAGE=python:3.12-slim

# A stage of its own, so that the libraries are installed again only when this list changes.
FROM ${BASE_IMAGE} AS requirements
ARG EXTRAS="cluster parquet"
COPY pyproject.toml /
RUN python3 -c 'import sys, tomllib; \
file = tomllib.load(open("/pyproject.toml", "rb")); project = file["project"]; \
extras = [line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra]]; \
print(*file["build-system"]["requires"], *project["dependencies"], *extras, sep="\n")' ${EXTRAS} >/requirements.txt

FROM ${BASE_IMAGE}
ENV PATH=/opt/fuzzeval/bin:$PATH HOME=/home/fuzzeval LANG=C.UTF-8 TERM=xterm-256color COLORTERM=truecolor EDITOR=nano
WORKDIR /home/fuzzeval
# Process 1 has to collect orphans, and the kernel drops any signal that it has no handler for.
ENTRYPOINT ["tini", "--", "fuzzeval-tui"]

# Engines forbid the namespaces that bubblewrap needs, so the jail in here is Landlock with seccomp.
# PACKAGES adds Debian packages, such as compilers.
ARG PACKAGES=""
# Any uid may write to the home folder, since `--user` can name one that the image does not know.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 nano tini ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --no-create-home fuzzeval \
    && install -d -o fuzzeval -m 1777 /home/fuzzeval

COPY --from=requirements /requirements.txt /opt/fuzzeval/
RUN python3 -m venv /opt/fuzzeval && pip install --no-cache-dir --requirement /opt/fuzzeval/requirements.txt

COPY . /usr/src/fuzzeval
RUN pip install --no-cache-dir --no-index --no-deps --no-build-isolation /usr/src/fuzzeval && rm -rf /usr/src/fuzzeval
USER fuzzeval
