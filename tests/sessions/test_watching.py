import threading

from fuzzeval.sessions.watching import changes


def test_saves_in_place_and_by_rename_are_seen_and_other_files_are_not(tmp_path):
    path, stop = tmp_path / "mine.py", threading.Event()
    path.write_text("0")
    saves = changes(path, stop)
    path.write_text("11")
    next(saves)
    for text in "23":
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(path)
        next(saves)
    (tmp_path / "other").touch()
    threading.Timer(0.3, stop.set).start()
    assert list(saves) == []
