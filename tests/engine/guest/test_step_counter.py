import ast
import marshal
import sys
import textwrap
import threading

import pytest

from fuzzeval.engine.guest.coverage.step_counter import StepCounter, with_step_counts

NODE = "class Node:\n  def __init__(self, next): self.next = next\n  def has_next(self): return self.next"


class RanOut(BaseException):
    pass


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    """Nothing is proved while another thread lives, and the test runner has threads of its own."""
    frames = sys._current_frames
    others = frames().keys() - {threading.get_ident()}
    monkeypatch.setattr(sys, "_current_frames", lambda: frames().keys() - others)


def outcome(source):
    """The result of `f()`, or else the line that was proved endless, which is 0 if the steps merely ran out."""

    def run_out():
        raise RanOut

    meter, space = StepCounter(10**9, run_out), {}
    code = compile(with_step_counts(ast.parse(textwrap.dedent(source).strip()), meter.places), "<test>", "exec")
    meter.refill(space, 200_000)
    exec(code, space)
    try:
        return space["f"]()
    except RanOut:
        return meter.endless_line


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("def f():\n    s = 'ab'\n    while '' in s:\n        s = s.replace('c', '')", 3),
        ("def f():\n    a = [1, 2, 3]\n    while len(a) > 1:\n        a = a[1:] + a[:1]", 3),
        ("def f():\n  while True:\n    i = 0\n    while i < 3:\n      i += 1", 2),
        ("def f():\n    n = 0\n    while n >= 0:\n        n += 1", 0),
        ("def f():\n    n, s = -1, ''\n    while n:\n        s = str(n % 2) + s\n        n //= 2", 3),
        ("def f():\n    n, seen = 0, []\n    while True:\n        n += 1\n        seen.append(1)", 3),
        ("def f():\n    n = 4\n    while not odd(n): n = n * 1\ndef odd(n):\n    return any(n % k for k in [2])", 3),
        ("from math import sqrt\ndef f():\n    low = lambda n, by=1: sqrt(n) > by\n    while low(4): pass", 4),
        ("from collections import deque\ndef f():\n    q = deque([1, 2])\n    while q: q.append(q.popleft())", 4),
        ("import heapq\ndef f():\n    q = [1, 2]\n    while q: heapq.heappush(q, heapq.heappop(q))", 4),
        (f"def f():\n    at = Node(Node(None))\n    while at.has_next(): at.next\n{NODE}", 3),
    ],
)
def test_a_loop_is_proved_endless_only_when_its_state_repeats(source, line):
    assert outcome(source) == line


@pytest.mark.parametrize(
    "body",
    [
        "n = 0\nwhile n < 50_000: n = n + 1",
        "it = iter(range(50_000))\nwhile next(it, None) is not None: pass",
        "step = iter(range(50_000)).__next__\nwhile step() < 49_999: pass",
        "for _ in [0] * 30_000:\n    n = 0\n    while n < 2: n += 1",
        "def g():\n    while True: yield 1\nfor _ in zip(range(50_000), g()): pass",
        "def g():\n    n = 0\n    while n < 2: n += 1\nfor _ in [0] * 20_000: g()",
        "def more(seen=[]):\n    seen.append(1)\n    return len(seen) < 30_000\nwhile more(): pass",
        "import random\nrandom.seed(1)\nfor _ in range(20):\n    while random.random() > 0.0005: pass",
        "import math\nmath._n = 0\nwhile math._n < 50_000: math._n += 1\ndel math._n",
        "global n\nn = 0\nwhile n < 50_000: n += 1",
        "seen = alias = []\nwhile len(alias) < 50_000: seen.append(1)",
        "n = 0\ndef more():\n    nonlocal n\n    n += 1\n    return n < 50_000\nwhile more(): pass",
        "global n\nn = 0\ndef more(): return (lambda: n)() < 50_000\nwhile more(): n += 1",
        "seen = []\ndef size(): return len(seen)\ndef more(): return size() < 30_000\nwhile more(): seen.append(1)",
        "def more(*, box=[0]):\n    box[0] += 1\n    return box[0] < 30_000\nwhile more(): pass",
        "def more():\n    more.box[0] += 1\n    return more.box[0] < 30_000\nmore.box = [0]\nwhile more(): pass",
        "import math\nmath.n = 0\ndef up(): math.n += 1\nwhile math.n < 30_000: up()\ndel math.n",
        "def more():\n  import os\n  return os.urandom(2) > b'\\0\\x80'\nfor _ in range(40):\n  while more(): pass",
        "it = iter(range(50_000))\ndef more():\n    for n in it: return True\nwhile more(): pass",
        "from collections import deque\nq = deque([0])\nwhile q[0] < 30_000: q.append(q.pop() + 1)",
        "class A: box = [0]\na = A()\nwhile a.box[0] < 30_000: a.box[0] += 1",
        "class A: pass\na, a.b = A(), A()\na.b.box = [0]\nwhile a.b.box[0] < 30_000: a.b.box[0] += 1",
        "class A:\n  n = 0\n  def up(self): A.n += 1\na = A()\nwhile a.n < 30_000: a.up()",
        "it = iter([1] * 30_000)\nclass A:\n  def __bool__(self): return 1 in it\na = A()\nwhile a: pass",
        "it = iter([1] * 30_000)\nclass A:\n  more = property(lambda _: 1 in it)\na = A()\nwhile a.more: pass",
        "import queue\nq = queue.Queue()\nq.queue.extend([1] * 9000)\nwhile q.qsize(): q.get()",
        "box = [[0]]\nwhile box[0][0] < 50_000: box[0][0] += 1",
    ],
)
def test_a_loop_with_progress_out_of_sight_runs_to_its_end(body):
    assert outcome(f"def f():\n{textwrap.indent(body, '    ')}\n    return 'done'") == "done"


def test_a_large_state_is_copied_only_once_however_often_its_loop_is_entered(monkeypatch):
    source = """
    class Sets:
        def __init__(self): self.parent = [0] * 10_000
        def find(self, at):
            while self.parent[at] != at: at = self.parent[at]
            return at
    def f():
        sets = Sets()
        return {*map(sets.find, range(10_000))}
    """
    copies, dumps = [], marshal.dumps
    monkeypatch.setattr(marshal, "dumps", lambda state: copies.append(None) or dumps(state))
    assert outcome(source) == {0}
    assert len(copies) == 1


@pytest.mark.parametrize("items", ["(n for n in range(1000))", "numbers()"])
def test_a_loop_that_pauses_takes_its_steps_from_the_call_that_resumes_it(items):
    source = f"def numbers():\n    for n in range(1000): yield n\nleft = {items}\n"
    source += "def f():\n    for _ in range(10): last = next(left)\n    return last"
    meter, space = StepCounter(10**9, pytest.fail), {}
    meter.refill(space, 0)
    exec(compile(with_step_counts(ast.parse(source)), "<test>", "exec"), space)
    for call in range(1, 20):
        meter.refill(space, 25)
        assert space["f"]() == 10 * call - 1 and 21 <= meter.taken <= 22
