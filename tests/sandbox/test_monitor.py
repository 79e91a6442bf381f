import subprocess
import sys

import pytest

from fuzzeval.sandbox.inside import leftovers
from fuzzeval.sandbox.monitor import TreeMonitor

TREE = """
import os, sys, time
input()
if not os.fork():
    while time.process_time() < 0.2: pass
    os._exit(0)
os.wait()
if os.fork(): print(flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("kernel_lists_children", {leftovers._KERNEL_LISTS_CHILDREN, False})
def test_a_tree_counts_live_and_reaped_children(monkeypatch, kernel_lists_children):
    monkeypatch.setattr(leftovers, "_KERNEL_LISTS_CHILDREN", kernel_lists_children)
    with subprocess.Popen([sys.executable, "-Sc", TREE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as root:
        monitor = TreeMonitor(root.pid)
        root.stdin.write(b"\n")
        root.stdin.flush()
        root.stdout.readline()
        sample = monitor.sample()
    assert sample.processes == 2
    assert sample.cpu_s >= 0.17
    assert sample.cpu_percent > 0
    assert sample.memory_mib > 2
    assert monitor.sample().processes == 0
