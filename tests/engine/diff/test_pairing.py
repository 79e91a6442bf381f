import pytest

from fuzzeval.engine.errors import InputError

MODULE = """
import math
from os import sep
RATE = 2
TABLE = {}
def _scaled(n): return n * RATE
def _register(function):
    TABLE[function.__name__] = function
    return function
@_register
def _entry(n): return n
def f(n): return _scaled(n) + math.floor(TABLE["_entry"](n))
def other(n): return sep
"""


def changed(found):
    return [pair.name for pair in found if pair.changed]


@pytest.mark.parametrize(
    ("before", "after", "names"),
    [
        ("def f(n): return", 'def f(n):\n    """Words."""\n    # more\n    return ', []),
        ("import math\nfrom os import sep", "from os import sep, name\nimport math", []),
        ("RATE = 2", "RATE = 3", ["f"]),
        ("n * RATE", "RATE * n", ["f"]),
        ("import math", "import cmath as math", ["f"]),
        ("_entry(n): return n", "_entry(n): return -n", ["f"]),
        ("from os import sep", "from ntpath import sep", ["other"]),
    ],
)
def test_a_function_has_changed_if_what_it_reaches_has(pairs_of, before, after, names):
    assert changed(pairs_of(MODULE, MODULE.replace(before, after))) == names


@pytest.mark.parametrize(
    "filling",
    [
        "def _fill(): TABLE[1] = 111\n_done = _fill()",
        "def _fill(table): table[1] = 111\n_done = _fill(TABLE)",
        "def _fill():\n    global LIMIT\n    LIMIT = 111\n_done = _fill()",
        "_first = TABLE.setdefault(1, 111)",
        "class _Unit:\n    def __init__(self, size): TABLE[size] = 1\nMILE = _Unit(111)",
        "class _Unit:\n    TABLE[1] = 111",
        "SAME = TABLE\nSAME |= {1: 111}",
    ],
)
def test_what_fills_a_variable_on_import_counts_for_its_readers(pairs_of, filling):
    code = f"TABLE = {{}}\nLIMIT = 0\n{filling}\ndef f(n): return TABLE.get(n, LIMIT)\ndef other(n): return n"
    assert changed(pairs_of(code, code.replace("111", "222"))) == ["f"]


@pytest.mark.parametrize(
    ("table", "plugin"),
    [
        ("", "from .table import TABLE\nTABLE[1] = 111"),
        ("def add(entry): TABLE[1] = entry()\n@add\ndef one(): return 111", ""),
    ],
)
def test_what_fills_a_table_in_another_file_counts(pairs_of, table, plugin):
    own = "from . import plugin\nfrom .table import TABLE\ndef f(n): return TABLE[n]"
    old = {"pkg/own.py": own, "pkg/__init__.py": "", "pkg/table.py": f"TABLE = {{}}\n{table}", "pkg/plugin.py": plugin}
    assert changed(pairs_of(old, {path: text.replace("111", "222") for path, text in old.items()})) == ["f"]


def test_only_the_names_taken_from_a_project_file_count(pairs_of):
    own = "from .units import inch, mile\ndef short(n): return inch(n)\ndef long(n): return mile(n)"
    units = "FEET = 5280\ndef inch(n): return n\ndef mile(n): return n * FEET"
    old = {"pkg/own.py": own, "pkg/__init__.py": "", "pkg/units.py": units}
    assert changed(pairs_of(old, old | {"pkg/units.py": units.replace("5280", "5208")})) == ["long"]


def test_any_change_counts_in_a_file_that_this_python_cannot_parse(pairs_of):
    old = {"own.py": "from units import FEET\ndef f(n): return FEET", "units.py": "import math\nFEET = 1 $ 111"}
    assert changed(pairs_of(old, old | {"units.py": old["units.py"].replace("111", "222")})) == ["f"]


def test_a_package_under_another_name_brings_its_own_files(pairs_of):
    own = "from .units import FEET\ndef f(n): return n * FEET"
    old, new = ({f"v{n}/own.py": own, f"v{n}/__init__.py": "", f"v{n}/units.py": f"FEET = {n}"} for n in (1, 2))
    (pair,) = pairs_of(old, new)
    assert pair.changed
    assert dict(pair.new.files)["v1/units.py"] == "FEET = 2"


def test_a_changed_class_with_only_a_constructor_is_not_passed_over(pairs_of):
    code = "class Range:\n    def __init__(self, n): assert n < 111\ndef f(n): return n"
    assert [pair.name for pair in pairs_of(code, code)] == ["f"]
    assert changed(pairs_of(code, code.replace("111", "222"))) == ["Range"]
    code = code.replace("return n", "return Range(n)")
    assert changed(pairs_of(code, code.replace("111", "222"))) == ["f"]


def test_functions_pair_by_name_even_after_a_move(pairs_of):
    old = "def gone(n): return n\ndef moved(n): return n\nclass Box:\n    @staticmethod\n    def make(n): return n"
    new = "from more import moved\ndef added(n): return n\nclass Box:\n    @staticmethod\n    def make(n): return n"
    found = pairs_of(old, {"own.py": new, "more.py": "def moved(n): return n"})
    sides = {pair.name: (bool(pair.old), bool(pair.new)) for pair in found}
    assert sides == {"gone": (True, False), "moved": (True, True), "Box.make": (True, True), "added": (False, True)}


@pytest.mark.parametrize(
    "tests",
    [
        "def check(candidate): assert candidate(41) == 0\ncheck(f)",
        "def check(candidate): assert candidate(41) == 0",
        "if __name__ == '__main__':\n    def check(candidate): assert candidate(41) == 0\n    check(f)",
    ],
)
def test_a_check_function_is_a_test_and_no_part_of_the_module(pairs_of, tests):
    code = f"def f(n):\n    check = 1\n    return n * check\n{tests}\n"
    (pair,) = pairs_of(code, code.replace("return n", "return -n"))
    assert "candidate" not in pair.old.reference
    assert "candidate(41)" in pair.old.examples


@pytest.mark.parametrize(
    "rewrite",
    [
        "def g(n):\n    f = n\n    return f",
        "def _same(f): return f\ndef g(n): return _same(f=n)",
        "class _Box:\n    f = 0\ndef g(n): return _Box.f + n",
        "def g(n):\n    f = 0\n    def add():\n        nonlocal f\n        f += n\n    add()\n    return f",
        "def g(n):\n    match [n]:\n        case [f]: return f",
        "class Solution:\n    def run(self, g): return g\ndef g(n): return Solution().run(g=n)",
    ],
)
def test_a_function_under_another_name_still_does_the_same(pairs_of, rewrite):
    code = f"def f(n): return -n\n{rewrite}"
    (pair,) = pairs_of(code, code, ("f", "g"))
    exec(pair.new.reference, names := {})
    assert getattr(names.get("Solution"), "f", names["f"])(7) == 7


def test_code_that_reads_files_is_not_compared(pairs_of):
    (pair,) = pairs_of("def f(path): return path", "def f(path): return open(path).read()")
    assert "the new code uses `open`" in pair.obstacle


@pytest.mark.parametrize(
    ("new", "names", "message"),
    [("def f(:", ("", ""), r"own\.py does not compile: line 1"), ("def fun(): pass", ("f", ""), "Did you mean fun")],
)
def test_bad_input_names_the_file_and_the_fix(pairs_of, new, names, message):
    with pytest.raises(InputError, match=message):
        pairs_of("def f(): pass", new, names)
