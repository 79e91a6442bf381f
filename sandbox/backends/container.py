"""The container back end's policy: which engine, which image, and what a container is denied."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.limits import Limits

ENGINE_VARIABLE, IMAGE_VARIABLE = "FUZZEVAL_CONTAINER_ENGINE", "FUZZEVAL_CONTAINER_IMAGE"
OWN_IMAGE = "fuzzeval-sandbox"  # what `fuzzeval-tui image` builds
LABEL = "fuzzeval.jail"
SCRATCH, SOURCES = "/scratch", "/run/fuzzeval"

_ABOVE_A_MOUNT = re.compile(r"(/root|/tmp/[^/]+)(?=/)").match
_ENGINES = ("docker", "podman")
_ANSWER_S = 30  # Only an engine that hangs takes this long: a client with no engine behind it fails at once.
# What the relay needs to give children another uid and to clean up after them. A child has none.
_CAPABILITIES = ("SETUID", "SETGID", "KILL", "CHOWN", "FOWNER", "DAC_OVERRIDE")
# Room for the relay and the idle servers, so that a child meets the watchdog's limits before the engine's.
_SPARE_MIB, _SPARE_PROCESSES, _SOURCES_MIB = 768, 64, 64


class Container:
    """Docker or Podman containers, each of which runs one program at a time."""

    name = "container"

    @property
    def image(self) -> str:
        """Raises SandboxError if no engine answers, or if it lacks the image."""
        public = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
        named = os.environ.get(IMAGE_VARIABLE)
        return _first_held(self.engine(), (named,) if named else (OWN_IMAGE, public))

    @property
    def remedy(self) -> str:
        return (
            "Containers need a running Docker or Podman that you may use, and the image that `fuzzeval-tui image` "
            "builds. --isolation chooses another jail."
        )

    def engine(self) -> str:
        """The path of the first client whose engine answers."""
        named = os.environ.get(ENGINE_VARIABLE)
        names = (named,) if named else _ENGINES
        clients = tuple(filter(None, map(shutil.which, names)))
        if not clients:
            raise SandboxError(f"No container engine is installed: found no {' or '.join(names)} on PATH.")
        return _first_answering(clients)

    def command(self, name: str, limits: Limits, mounted: Sequence[str], code: str) -> list[str]:
        """Runs Python code as process 1, which nothing else in the container can kill or stop."""
        engine, memory = self.engine(), f"{limits.memory_mib + limits.scratch_mib + _SPARE_MIB}m"  # A tmpfs counts.
        words = [
            *run_words(engine),
            f"--name={name}",
            "--log-driver=none",
            "--hostname=jail",
            "--ipc=none",
            "--user=0:0",
        ]
        words += [*(f"--cap-add={one}" for one in _CAPABILITIES), "--security-opt=no-new-privileges"]
        for folder, size in ((SCRATCH, limits.scratch_mib), ("/tmp", limits.scratch_mib), (SOURCES, _SOURCES_MIB)):
            words.append(f"--tmpfs={folder}:rw,exec,nosuid,nodev,mode=755,size={size}m")
        # A child must be able to pass through the folders above a mount, and must not be able to rename them.
        for above in sorted({found[0] for folder in mounted if (found := _ABOVE_A_MOUNT(folder))}):
            words.append(_mount("tmpfs", f"target={above}", "tmpfs-mode=755"))
        words += [_mount("bind", f"source={folder}", f"target={folder}", "readonly") for folder in mounted]
        words += [f"--memory={memory}", f"--memory-swap={memory}", "--cpus=1"]
        words.append(f"--pids-limit={limits.processes + _SPARE_PROCESSES}")
        return [*words, "--entrypoint=python3", "--", self.image, "-I", "-B", "-c", code]

    def remove(self, name: str) -> None:
        with suppress(SandboxError):
            _succeeds(self.engine(), "rm", "--force", name)

    def remove_unstarted(self) -> None:
        """A client that is killed between making a container and starting it leaves the container behind."""
        _succeeds(self.engine(), "container", "prune", "--force", f"--filter=label={LABEL}", "--filter=until=10m")


def run_words(engine: str) -> list[str]:
    """The start of every command that runs a container. It ends with its standard input, and is then removed."""
    words = [engine, "run", "--rm", "--interactive", "--pull=never", f"--label={LABEL}"]
    words += ["--network=none", "--read-only", "--cap-drop=ALL"]
    # Podman would add writable folders, the host's proxy settings, and limits that may pass this machine's hard ones.
    if "podman" in os.path.basename(engine):
        words += ["--read-only-tmpfs=false", "--http-proxy=false", "--ulimit=nofile=1024", "--ulimit=nproc=4096"]
    return words


def _mount(kind: str, *fields: str) -> str:
    """The option is a row of CSV."""
    return ",".join([f"--mount=type={kind}", *('"' + field.replace('"', '""') + '"' for field in fields)])


def _succeeds(*command: str) -> bool:
    null = subprocess.DEVNULL
    try:
        return not subprocess.run(
            command, stdin=null, stdout=null, stderr=null, timeout=_ANSWER_S, check=False
        ).returncode
    except (OSError, subprocess.SubprocessError):
        return False


@cache
def _first_answering(clients: tuple[str, ...]) -> str:
    """A refusal is not cached, so an engine that is started later is found."""
    for client in clients:
        if _succeeds(client, "version"):
            return client
    raise SandboxError(f"No container engine answers: tried {' and '.join(map(os.path.basename, clients))}.")


@cache
def _first_held(engine: str, images: tuple[str, ...]) -> str:
    for image in images:
        if _succeeds(engine, "image", "inspect", "--", image):
            return image
    if images[0] == OWN_IMAGE:
        raise SandboxError(f"The container engine has no image {' or '.join(images)}.")
    raise SandboxError(
        f"The container engine has no image {images[0]}, which {IMAGE_VARIABLE} names. Pull it, or unset that."
    )
