"""The container back end's policy: which engine, which image, and what the container is denied."""

import os
import shutil
import subprocess
import sys
from functools import cache

from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.limits import Limits

ENGINE_VARIABLE, IMAGE_VARIABLE = "FUZZEVAL_CONTAINER_ENGINE", "FUZZEVAL_CONTAINER_IMAGE"

_ENGINES = ("docker", "podman")
_ANSWER_S = 3  # Only an engine that hangs takes this long: a client with no engine behind it fails at once.
_SCRATCH = "/scratch"
_NOBODY = "65534:65534"
# Room for the relay and the server, so that a child meets the watchdog's limits before the engine's.
_SPARE_MIB, _SPARE_PROCESSES = 128, 16


class Container:
    """One Docker or Podman container for each warm server. Nothing of the host is mounted in it."""

    name = "container"

    @property
    def image(self) -> str:
        return os.environ.get(IMAGE_VARIABLE) or f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"

    @property
    def remedy(self) -> str:
        return f"Install and start Docker or Podman, then run `docker pull {self.image}` or `podman pull {self.image}`."

    def engine(self) -> str:
        """The path of the first client whose engine answers."""
        named = os.environ.get(ENGINE_VARIABLE)
        names = (named,) if named else _ENGINES
        clients = tuple(filter(None, map(shutil.which, names)))
        if not clients:
            raise SandboxError(f"No container engine is installed: found no {' or '.join(names)} on PATH.")
        return _first_answering(clients)

    def command(self, engine: str, name: str, limits: Limits, code: str) -> list[str]:
        """Runs Python code as process 1, which nothing else in the container can kill or stop."""
        memory = f"{limits.memory_mib + limits.scratch_mib + _SPARE_MIB}m"  # A tmpfs counts as memory.
        words = [engine, "run", "--rm", "--interactive", f"--name={name}", "--pull=never", "--log-driver=none"]
        words += ["--network=none", "--ipc=none", "--read-only", f"--user={_NOBODY}"]
        words += ["--cap-drop=ALL", "--security-opt=no-new-privileges"]
        for folder in (_SCRATCH, "/tmp"):
            words.append(f"--tmpfs={folder}:rw,exec,nosuid,nodev,mode=1777,size={limits.scratch_mib}m")
        words += [f"--memory={memory}", f"--memory-swap={memory}", "--cpus=1"]
        words += [f"--pids-limit={limits.processes + _SPARE_PROCESSES}", f"--env=TMPDIR={_SCRATCH}"]
        if "podman" in os.path.basename(engine):  # It would add writable folders, and the host's proxy settings.
            words += ["--read-only-tmpfs=false", "--http-proxy=false"]
        return [*words, "--entrypoint=python3", "--", self.image, "-I", "-B", "-c", code]


@cache
def _first_answering(clients: tuple[str, ...]) -> str:
    """A refusal is not cached, so an engine that is started later is found."""
    null = subprocess.DEVNULL
    for client in clients:
        try:
            subprocess.run([client, "version"], stdin=null, stdout=null, stderr=null, timeout=_ANSWER_S, check=True)
        except (OSError, subprocess.SubprocessError):
            continue
        return client
    raise SandboxError(f"No container engine answers: tried {' and '.join(map(os.path.basename, clients))}.")
