import json
from pathlib import Path

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.tasks.sources import load_tasks


def only(source):
    (task,) = load_tasks([source]).tasks
    return task


@pytest.mark.parametrize(
    ("files", "path", "carried"),
    [
        ({"m": "import near", "near": "import far", "far": "", "other": ""}, "m.py", ["far.py", "near.py"]),
        ({"p/m": "from . import a", "p/a": "", "p/b": "", "p/__init__": ""}, "p/m.py", ["p/__init__.py", "p/a.py"]),
        ({"p/m": "import p.a", "p/a": "from .b import x", "p/b": ""}, "p/m.py", ["p/a.py", "p/b.py"]),
        ({"p/q/m": "from ..a import x", "p/a": ""}, "p/q/m.py", ["p/a.py"]),
        ({"p/m": "", "p/__init__": "from .a import *", "p/a": ""}, "p/m.py", ["p/__init__.py", "p/a.py"]),
        ({"p/m": "import_module(name)", "p/__init__": "", "p/a": ""}, "p/m.py", ["p/__init__.py", "p/a.py"]),
        ({"tools/m": "import p.a", "src/p/a": "", "setup": ""}, "m.py", ["p/a.py"]),
        ({"site-packages/m": "import library", "site-packages/library": ""}, "m.py", []),
    ],
)
def test_a_task_carries_what_it_can_import(write, files, path, carried):
    own, *_ = (write(f"{name}.py", text) for name, text in files.items())
    write(own, Path(own).read_text(), "def f(x): return x")
    task = only(own)
    assert (task.module_path, list(dict(task.files))) == (path, carried)


def test_data_files_are_those_that_the_code_names_within_a_limit(write):
    write("p/__init__.py")
    write("p/m.py", "def f(x): return open(Path(__file__).parent / 'data' / x), open('big.txt'), open('.env')")
    for name in ("p/data/a.json", "p/data/.secret", "p/.env", "p/unnamed.json"):
        write(name, "{}")
    write("p/big.txt", "x" * (1 << 20))
    loaded = load_tasks(["p"])
    assert list(dict(loaded.tasks[0].files)) == ["p/__init__.py", "p/data/a.json"]
    assert ["big.txt is left out" in problem for problem in loaded.problems] == [True]


def test_a_package_that_asks_for_its_version_carries_it(write):
    write("p/__init__.py", "import importlib.metadata", "def f(x): return x")
    write("My_Pack-1.2.dist-info/METADATA", "Metadata-Version: 2.1", "Name: My-Pack", "Version: 1.2", "", "Version: 3")
    assert only("p").files == (("my_pack.dist-info/METADATA", "Name: My-Pack\nVersion: 1.2\n"),)


def test_a_name_that_is_also_its_modules_is_followed_only_once(write):
    write("p/__init__.py", "from .a import a", "from .m import f")
    write("p/a.py", "def a(): pass")
    write("p/m.py", "def f(x): return x")
    write("test_m.py", "import p", "def test_f(): assert p.f(p.a.other) == p.a.other")
    assert len(only("p/m.py").found_tests) == 1


def test_what_counts_as_a_task(write):
    write(
        "m.py",
        "@cache\ndef cached(n): return n",
        "async def later(n): return n",
        "class Box:\n    def put(self, n):\n        self.n = n\n    @classmethod\n    def of(cls, n): return cls()",
        "class Tools:\n    @staticmethod\n    def twice(n): return 2 * n",
        "class Point:\n    x: int",
        "class Oops(ValueError):\n    def text(self): return ''",
        "class TestBox(unittest.TestCase):\n    def test_put(self): Box().put(1)",
    )
    tasks = load_tasks(["m.py"]).tasks
    assert [task.entry_point for task in tasks] == ["cached", "later", "Box", "Tools.twice"]
    assert "Box().put(1)" in tasks[2].base_tests
    assert "def put(self, n):\n        ...\n" in tasks[2].prompt
    assert only("m.py:Box.of").id == "m/Box.of"
    with pytest.raises(InputError, match=r"Name the whole class, as m\.py:Box"):
        only("m.py:Box.put")


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("import p.m", "p.m.f"),
        ("import p.m as alias", "alias.f"),
        ("import p", "p.f"),
        ("from p import m", "m.f"),
        ("from p import f as other", "other"),
        ("from p import *", "f"),
        ("from p.m import f, g", "f"),
    ],
)
def test_any_spelling_in_a_project_s_test_becomes_the_plain_name(write, imports, call):
    write("src/p/__init__.py", "from .m import *")
    write("src/p/m.py", "def f(x): return x", "def g(x): return x")
    write("tests/test_m.py", imports, f"def test_f():\n    assert {call}(1) == 1", "def test_else():\n    assert 2")
    write("tests/test_library.py", "from library import f", "def test_f():\n    assert f(3)")
    assert only("src/p/m.py:f").base_tests == "def test_f():\n    assert f(1) == 1\n"


def test_two_test_files_keep_their_own_helpers(write):
    write("m.py", "def f(x): return x")
    for number in (1, 2):
        write(f"test_{number}.py", "from m import f", f"N = {number}", f"def test_f():\n    assert f(N) == {number}")
    task, space = only("m.py"), {}
    exec(task.reference + task.base_tests, space)
    assert [test() for name, test in space.items() if name.startswith("test_f")] == [None, None]


@pytest.mark.parametrize(
    ("text", "is_completion", "expected"),
    [
        ("def f(x):\n    return _below(x) + ABOVE", False, [13, 13]),
        ("    return _below(x) + ABOVE\n", True, [13, 13]),
        ("```python\ndef f(x):\n    return _below(x)\ndef _below(x):\n    return -x\n```", False, [-1, -1]),
        ("def f(x):\n    return 7\ndef g(x):\n    return 8", False, [7, 8]),
    ],
)
def test_a_program_is_completed_from_its_module(write, text, is_completion, expected):
    write("m.py", "ABOVE = 10", "def f(x):\n    return 0", "alias = f", "def g(x): return alias(x)")
    write("m.py", Path("m.py").read_text(), "def _below(x): return 3 * x")
    exec(extract(only("m.py:f"), text, is_completion).source, space := {})
    assert [space["f"](1), space["g"](1)] == expected


def test_a_method_is_completed_from_its_class_but_never_replaced_by_it(write):
    write("m.py", "class C:\n    N = 5\n    @staticmethod\n    def f(x): return 0")
    task = only("m.py:C.f")
    exec(extract(task, "def f(x):\n    return C.N + x", False).source, space := {})
    assert space["C"].f(1) == 6
    assert "return 0" not in extract(task, "class C:\n    N = 1", False).source


def test_a_second_name_for_the_module_leads_to_the_program(write):
    write("src/m.py", "def f(x): return 'original'", "def g(): pass")
    write("tests/test_m.py", "from src.m import f, g", "def test_f():\n    assert f(g())")
    task = only("src/m.py:f")
    assert "f(g())" in task.base_tests
    assert ["original" in text for _, text in task.files] == [False]


def test_a_notebook(write):
    cells = [
        "%matplotlib inline\n!pip install seaborn\nimport math\nimport missing_library",
        "%%bash\ndef shell(): pass",
        "def scale(x):\n    return x\nassert scale(1) == 1",
        "FACTORS = {}\nFACTORS['a'] = 3\nfiles = !ls\nprint(FACTORS)\nmissing_library.download()\nscale?",
        "%%time\ndef scale(x):\n    return (math.floor(x) * FACTORS['a']\n        % 100)",
        "x = 2\nassert scale(x) == 6\nx = 3\nassert scale(x) == 9",
        "this is not Python",
        "DATA = missing_library.load()\ndef rows():\n    return DATA",
    ]
    write("n.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]}))
    task = load_tasks(["n.ipynb"]).tasks[0]
    assert (task.id, task.origin) == ("n/scale", "n.ipynb, cell 5")
    assert not any(word in task.reference for word in ("missing_library", "print"))
    exec(task.reference + task.base_tests, space := {})
    assert [test() for name, test in space.items() if name.startswith("test_")] == [None, None]
    assert space["scale"](50) == 50


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [3]}', '{"cells": [{"cell_type": "code", "source": [1]}]}'])
def test_a_broken_notebook(write, text):
    with pytest.raises(InputError, match=r"n\.ipynb.*Save the notebook again"):
        only(write("n.ipynb", text))
