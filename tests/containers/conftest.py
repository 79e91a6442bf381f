"""A real container engine, and the base image that the tests build on."""

import os
import subprocess

import pytest

BASE_IMAGE = "fuzzeval-base"


def unavailable(reason):
    (pytest.fail if os.environ.get("FUZZEVAL_ALL_TOOLCHAINS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def base_image():
    """Debian with Python. `base_image.sh` makes it where there is no registry."""
    try:
        subprocess.run(["docker", "version"], capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        unavailable("no Docker engine answers")
    if subprocess.run(["docker", "image", "inspect", BASE_IMAGE], capture_output=True, check=False).returncode:
        unavailable(f"there is no image {BASE_IMAGE}: make it with tests/containers/base_image.sh")
    return BASE_IMAGE
