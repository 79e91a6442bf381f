"""Starting and stopping the real endpoint that `llama.sh setup` installs."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

_START_S = 120


def _is_healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    with suppress(OSError):
        connection.request("GET", "/health")
        with connection.getresponse() as response:
            return response.status == 200
    return False


@contextmanager
def serving(log: Path):
    """Yields the port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(__file__).with_name("llama.sh"), "serve", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + _START_S
            while not _is_healthy(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield port
        finally:
            server.kill()
