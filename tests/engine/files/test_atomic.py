import os

import pytest

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import write_atomically, write_text_file


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), path.read_text()) == (["out"], "old")


def test_links_and_rights_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with write_text_file(link) as file:
        file.write("é\ud800")
    assert (real.read_text("utf-8"), real.stat().st_mode & 0o777, link.is_symlink()) == ("é\\ud800", 0o600, True)


def test_standard_output_is_added_to(capfd):
    os.write(1, b"before ")
    with write_atomically("/dev/stdout") as file:
        file.write(b"after")
    assert capfd.readouterr().out == "before after"


def test_a_named_pipe_is_written_directly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with write_atomically(tmp_path / "pipe") as file:
        file.write(b"rows")
    assert os.read(reader, 10) == b"rows"
    os.close(reader)


@pytest.mark.parametrize(("name", "fix"), [("file/out", "Choose a folder"), ("", "Name a file inside")])
def test_an_unwritable_place_is_explained(tmp_path, name, fix):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"cannot be written.*{fix}"), write_atomically(tmp_path / name):
        pass
