import textwrap

import pytest

from fuzzeval.engine.diff.model import Side
from fuzzeval.engine.diff.pairing import pairs


@pytest.fixture
def pairs_of(tmp_path):
    """Each side is a module's code, or the files of a project whose first is the module."""

    def side(folder, files, name):
        files = {"own.py": files} if isinstance(files, str) else files
        for path, text in files.items():
            (tmp_path / folder / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / path).write_text(textwrap.dedent(text))
        return Side(str(tmp_path / folder / next(iter(files))), name)

    return lambda old, new, names=("", ""): pairs(side("old", old, names[0]), side("new", new, names[1]))
