import random
from dataclasses import replace

import pytest

from fuzzeval.engine.model.task import Task
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.source.python import parse

IMPORT = "from typing import List\n"
HELPER = "\n\ndef unit():\n    return 1\n"
PROMPT = f'{IMPORT}{HELPER}\n\ndef bump(n: int) -> int:\n    """Add one."""\n'
TASK = Task("T/1", "t", "bump", prompt=PROMPT, preamble=PROMPT)
IN_WORDS = Task("T/2", "t", "bump", prompt="Add one.", preamble="import math\n")
BODY = "    return n + 1\n"
RIGHT, WRONG = f"def bump(n):\n{BODY}", "def bump(n):\n    return n\n"


def fenced(code):
    return f"```python\n{code}```\n"


@pytest.mark.parametrize("is_completion", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        RIGHT + "\n\n  \n",
        f"Here's how (it's easy:\n\n{fenced(RIGHT)}\nThat's all.",
        f"Sure: {fenced(RIGHT)}",
        f"Wrap it in ``` marks.\n{fenced(RIGHT)}",
        f"```python\n{RIGHT}",
        f"```python\n{RIGHT.rstrip()}```",
        f"~~~py\n{RIGHT}~~~\n",
        f"{RIGHT}```\nIt adds one.\n",
        "1. Write:\n   ```\n   def bump(n):\n       return n + 1\n   ```\n",
        "Like so:\n\n    def bump(n):\n        return n + 1\n\nDone.",
        "    def bump(n):\n        return n + 1\n",
        f"Solution\nNote: easy\nHere's the code (short:\n{RIGHT}\nIt doesn't loop.\n",
        fenced(RIGHT).replace("\n", "\r\n"),
        f"```bash\npip install it\n```\n{fenced(RIGHT)}" + fenced("from mine import bump\nprint(bump(1))\n"),
        fenced("def bump(n):\n    pass\n") + fenced(RIGHT) + fenced("def bump(n): ...\n"),
        f"<think>\n{fenced(WRONG)}</think>\n{RIGHT}",
        f"Perhaps\n{fenced(WRONG)}no, it's not.</think>{fenced(RIGHT)}",
        f"<s>{RIGHT}<|im_end|>\n{WRONG}",
        f"<code>{RIGHT}</code>",
        f"{RIGHT}\nn = int(input())\nassert bump(1) == 3\nprint(bump(n))\n",
        f"{RIGHT}\nimport unittest, missing\nclass T(unittest.TestCase):\n    pass\nunittest.main()\n",
        f"{RIGHT}\ndef main():\n    print(bump(int(input())))\nmain()\n",
        f"{RIGHT}\ndef bump(n):\n    return (n +",
        f'{RIGHT}\ndef other():\n    """Cut',
    ],
)
def test_the_function_alone_is_left(reply, is_completion):
    assert extract(TASK, reply, is_completion).source == RIGHT


def test_a_tag_in_a_comment_stays():
    reply = f"def bump(n):  # as in <code>n + 1</code> (or so\n{BODY}"
    assert extract(TASK, reply, False).source == reply


@pytest.mark.parametrize(
    "run_on", ["", "\n\n", WRONG, "```\nProse.", "</s>x", "def unit():\n    return 2\n", "print(bump(", "int = 3\n"]
)
def test_a_completion_continues_the_prompt(run_on):
    assert extract(TASK, BODY + run_on, True).source == PROMPT + BODY


@pytest.mark.parametrize("reply", [BODY, fenced(BODY), fenced("return n + 1\n"), f"Use this:\n\n{BODY}"])
def test_a_bare_body_goes_under_the_prompt(reply):
    assert extract(TASK, reply, False).source == PROMPT + BODY


@pytest.mark.parametrize(
    "module",
    [
        "def bump(n):\n    return one(n)\n\n# A helper.\ndef one(n):\n    return n + STEP\nSTEP = 1\n",
        "def bump(n):\n    return T[n]\nT = {}\nfor i in range(9):\n    T[i] = i + 1\n",
        "T = []\ndef bump(n):\n    return T[n]\ndef fill():\n    T.extend(range(1, 9))\nfill()\n",
        f"{RIGHT}import sys\nsys.setrecursionlimit(9999)\n",
        f"{RIGHT}from functools import cache\nbump = cache(bump)\n",
        "def bump(n):\n    return bump.step + n\nbump.step = 1\n",
        "def bump(n):\n    return floor(n + 1)\nfrom math import *\n",
        'def bump(n):\n    """As in\n```python\nbump(1)\n```\n"""\n    return n + len(["</s>", "</think>", "```"])\n',
        "bump = lambda n: n + 1\n",
        "def unit():\n    return 5\ndef bump(n):\n    return n + unit()\n",
    ],
)
@pytest.mark.parametrize("is_completion", [False, True])
def test_what_the_function_relies_on_stays(module, is_completion):
    assert extract(TASK, module, is_completion).source == module
    assert extract(TASK, f"Here:\n{fenced(module + 'print(bump(1))' + chr(10))}", is_completion).source == module
    assert extract(TASK, module + "It's done (really", is_completion).source == module


def test_a_stray_word_is_dropped_even_if_a_star_import_could_define_it():
    module = f"from math import *\n{RIGHT}"
    assert extract(TASK, f"```\npython\n{module}```", False).source == module


def test_a_local_name_does_not_keep_a_global_of_that_name():
    module = "def bump(n):\n    result = n + 1\n    return result\n"
    assert extract(TASK, module + "result = undefined()\n", False).source == module


def test_the_prompt_lends_what_is_used_after_any_future_import():
    future, function = "from __future__ import annotations\n", "def bump(n: List):\n    return n + unit()\n"
    program = extract(TASK, future + function, False)
    assert program.source == future + IMPORT + HELPER + function
    assert program.note == "List, unit added from the prompt"
    rounding = "def bump(n):\n    return math.floor(n) + 1\n"
    assert extract(IN_WORDS, rounding, True).source == "import math\n" + rounding


def test_helpers_come_from_other_blocks():
    helper, function = "def one():\n    return 1\n", "def bump(n):\n    return n + one()\n"
    assert extract(TASK, f"{fenced(helper)}Then:\n{fenced(function)}", False).source == helper + function
    assert extract(TASK, f"{fenced(function)}With:\n{fenced(helper)}", False).source == function + helper


def test_a_class_that_the_base_tests_use_stays():
    pair = "class Pair:\n    pass\n"
    task = replace(IN_WORDS, reference=pair + RIGHT, base_tests="assert bump(Pair())")
    assert extract(task, RIGHT + pair, False).source == RIGHT + pair


def test_the_first_definition_counts_in_a_completion_and_the_last_in_a_solution():
    assert extract(IN_WORDS, RIGHT + WRONG, True).source == RIGHT
    assert extract(TASK, fenced(WRONG) + "Correction:\n" + fenced(RIGHT), False).source == RIGHT


@pytest.mark.parametrize(
    "body",
    [
        "    if n:\n        return n + 1\n    return (n +",
        "    n += 1\n  return n\n",
        "    n += 1\nreturn n\n",
        "    n += 1\nand then\n    return n\n",
        "    return one(n)\ndef one(n):\n    return (n +",
    ],
)
def test_a_broken_function_is_not_repaired(body):
    for text, is_completion in ((body, True), (f"def bump(n):\n{body}", False), (f"```\ndef bump(n):\n{body}", False)):
        source = extract(TASK, text, is_completion).source
        assert body.rstrip() in source
        with pytest.raises(SyntaxError):
            compile(source, "<program>", "exec")


@pytest.mark.parametrize("reply", ["", " \n", "I can't help with that.", f"<think>\n{fenced(RIGHT)}", "<|endoftext|>"])
def test_no_code_is_an_empty_program(reply):
    assert extract(TASK, reply, False).source == extract(TASK, reply, True).source == ""


def test_a_missing_function_is_not_made_up():
    program = extract(TASK, fenced("def other():\n    return 1\n"), False)
    assert (program.source, program.note) == ("def other():\n    return 1\n", "bump is not defined")


def test_extraction_never_raises():
    pieces = [
        RIGHT,
        WRONG,
        BODY,
        PROMPT,
        HELPER,
        "```",
        "```python\n",
        "~~~",
        "<think>",
        "</think>",
        "</s>",
        "\n",
        "\n",
    ]
    pieces += ["    ", "\t", "\r", "\f", "\0", "\ud83d", '"""', "'", "(", ")", "\\", "\\\n", "#", ";", "@x\n", "é", ":"]
    pieces += ["x = 1", "bump = ", "return x\n", "import a.b\n", "from a import *\n", "class A:", "else:", "if x:\n"]
    pieces += ["(" * 300, "nonlocal x\n", "def bump(", "global x\n"]
    pieces = [*pieces * 10, "-" * 4000 + "1\n", "x" + "+x" * 1500 + "\n"]  # These two are slow to parse.
    rng = random.Random(0)
    compiled = 0
    for _ in range(2500):
        text = "".join(rng.choices(pieces, k=rng.randrange(10)))
        task, is_completion = rng.choice([TASK, IN_WORDS]), rng.random() < 0.5
        program = extract(task, text, is_completion)
        assert program == extract(task, text, is_completion)
        assert not program.source.endswith("\n\n")
        compiled += bool(program.source and parse(program.source))
    assert compiled > 200
