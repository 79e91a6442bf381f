import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.decisions import add_pin, read_decisions


@pytest.mark.parametrize(
    "written",
    [
        "",
        '[tasks."own/a"]\npins = [] # mine\n',
        '[tasks]\n"own/a" = {pins = ["(0,)"]} # mine\n',
        '[[tasks."own/a".pins]]\ninput = "(0,)" # mine\n',
        '[tasks.other] # mine\npins = ["(0,)"]\n',
    ],
)
def test_pins_are_added_once_to_any_layout_and_comments_stay(tmp_path, written):
    (tmp_path / "decisions.toml").write_text(written)
    pins = [(r"('\x00\ud800\x1b é\\',)", ""), ("(1,)", "{'k': 2}")]
    for pin in pins * 2:
        add_pin(tmp_path, "Own/A", pin)
    assert [pin for pin in read_decisions(tmp_path)["own/a"].pins if pin != ("(0,)", "")] == pins
    assert ("# mine" in (tmp_path / "decisions.toml").read_text()) == ("# mine" in written)


@pytest.mark.parametrize(
    "written",
    ["[tasks", "tasks = 1", "tasks.a.pin = []", "tasks.a.pins = 1", "tasks.a.pins = [1]", 'tasks.a.pins = ["f()"]'],
)
def test_a_mistake_names_the_file_and_is_never_overwritten(tmp_path, written):
    (tmp_path / "decisions.toml").write_text(written)
    with pytest.raises(InputError, match=r"decisions\.toml"):
        add_pin(tmp_path, "a", ("(1,)", ""))
    assert (tmp_path / "decisions.toml").read_text() == written
