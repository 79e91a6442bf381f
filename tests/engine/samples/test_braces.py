import random

import pytest

from fuzzeval.engine.samples.braces import items, without_text
from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.tasks.model import Harness, Style, Task

PROMPTS = {
    "cpp": "#include <vector>\nusing namespace std;\nint unit() { return 1; }\n/* Add } one. */\nint bump(int n) {\n",
    "rust": "fn main(){}\nuse std::cmp;\nfn unit() -> i32 { 1 }\nfn bump<'a>(n: &'a i32) -> i32 {\n",
    "go": 'package main\nimport (\n\t"fmt"\n)\nfunc unit() int { return 1 }\nfunc bump(n int) interface{} {\n',
}
BODY = "    return n + unit(); // }\n}"
OWN_TESTS = {
    "cpp": 'int main() { puts("}"); }',
    "rust": "#[cfg(test)]\nmod tests { fn it() { '}'; } }\nfn main() {}",
    "go": "func main() { _ = `}` }",
}


def task_in(language):
    return Task("T/1", "t", "bump", preamble=PROMPTS[language], harness=Harness(language, Style.UNIT))


@pytest.mark.parametrize("language", PROMPTS)
@pytest.mark.parametrize("is_completion", [True, False])
def test_a_body_or_a_whole_function_gives_a_whole_program(language, is_completion):
    prompt = PROMPTS[language]
    whole = f"{prompt.splitlines()[-1]}\n{BODY}"
    for text in (
        BODY,
        f"{BODY}\n{OWN_TESTS[language]}\n{whole.replace('bump', 'other')[:-9]}",
        whole,
        f"<think>```\n{whole}!\n```</think>Here it is:\n```\n{whole}\n{OWN_TESTS[language]}\n```\nIt adds {{one}}.",
        prompt + BODY,
    ):
        found = list(items(extract(task_in(language), text, is_completion).source, language))
        assert [item.function for item in found if item.function not in ("", "main")] == ["unit", "bump"], text
        assert all(item.whole for item in found) and "'}'" not in str(found) and "puts" not in str(found)
        assert prompt.splitlines()[1] in "".join(item.text for item in found)


def test_nothing_is_repaired_and_a_refusal_is_no_code():
    assert extract(task_in("cpp"), "    return n;", True).source == f"{PROMPTS['cpp']}    return n;\n"
    assert not extract(task_in("cpp"), "I cannot help with that.", False).source


def test_a_samples_stated_language_is_kept_where_its_text_would_mislead():
    task, source = Task("T/1", "t", "", harness=Harness("", Style.STDIN)), "#include <stdio.h>\nint main() {}\n"
    assert extract(task, source, False, "GNU C11").source == source
    assert extract(task, source, False, "GNU C++17").source == f"{source}// language: cpp\n"


@pytest.mark.parametrize("language", ["c", *PROMPTS])
def test_splitting_loses_and_moves_nothing(language):
    chance = random.Random(language)
    pieces = [
        *"{}();\n\"'`\\ #",
        "//",
        "/*",
        "*/",
        "fn f",
        "func g",
        "int h",
        "import ",
        'r#"',
        '"#',
        "var x",
        "\n#if 1",
    ]
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randrange(30)))
        blanked, joined = without_text(text, language), "".join(item.text for item in items(text, language))
        assert len(blanked) == len(text)
        assert text.startswith(joined) and not blanked[len(joined) :].strip()
