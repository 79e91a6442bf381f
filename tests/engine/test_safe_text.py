from fuzzeval.engine.safe_text import one_line, visible


def test_whatever_could_drive_a_terminal_is_spelt_out():
    assert visible("\x1b[2J\r\x9b\u202e\ud800") == r"\x1b[2J\r\x9b\u202e\ud800"


def test_ordinary_text_is_kept():
    assert visible("a[i]\t→ é 漢\n") == "a[i]\t→ é 漢\n"


def test_one_line_has_no_line_break():
    assert one_line("a\nb\u2028c\t").isprintable()
