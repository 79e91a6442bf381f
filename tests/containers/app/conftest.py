import os
import secrets
import shutil
import ssl
import subprocess

import pytest

from fuzzeval.sessions.store.session import Store
from tests.containers.app.engine import ROOT, USER, build, docker, mounted


@pytest.fixture(scope="session")
def app_image(base_image, tmp_path_factory):
    """The repository's Containerfile. Its base trusts what this machine does, as PyPI may be behind a proxy."""
    context = tmp_path_factory.mktemp("base")
    shutil.copyfile(os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile, context / "authorities.pem")
    (context / "Dockerfile").write_text(
        f"FROM {base_image}\nCOPY authorities.pem /etc/ssl/\nENV PIP_CERT=/etc/ssl/authorities.pem\n"
    )
    base = build("fuzzeval-test-app-base", context)
    arguments = (f"--build-arg=BASE_IMAGE={base}", "--build-arg=PACKAGES=openssh-server")
    return build("fuzzeval-test-app", f"--file={ROOT}/Containerfile", *arguments, ROOT)


@pytest.fixture
def folder(tmp_path):
    """One to mount, which belongs to the user in the container."""
    (path := tmp_path / "mounted").mkdir()
    os.chown(path, *map(int, USER.split(":")))
    return path


@pytest.fixture
def app(app_image, folder):
    """Run a command to its end, in a container with no network."""
    return lambda *arguments: docker("run", "--rm", "--network=none", *mounted(folder), app_image, *arguments)


@pytest.fixture
def prefix():
    """A start for the names of a test's containers and networks, which are removed after it."""
    yield (name := f"fuzzeval-test-{secrets.token_hex(4)}")
    for container in docker("ps", "--all", "--format={{.Names}}", f"--filter=name={name}").split():
        print(f"--- {container}", flush=True)  # pytest shows this if the test has failed.
        subprocess.run(["docker", "logs", "--tail=40", container], stderr=subprocess.STDOUT, check=False)
        subprocess.run(["docker", "rm", "--force", container], check=False)
    for network in docker("network", "ls", "--quiet", f"--filter=name={name}").split():
        docker("network", "rm", network)


@pytest.fixture
def overview(folder):
    """The state of the session `far`, or None before its run has begun."""

    def read():
        if not (folder / "far/coordinator.lock").exists():
            return None
        with Store.open(folder / "far", again=True) as store:
            return store.overview()

    return read
