from fuzzeval import engine
from fuzzeval.sessions.store.provenance import exact_version


def test_the_exact_version_follows_the_code_and_not_what_editors_and_installers_leave(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "__file__", str(tmp_path / "__init__.py"))
    version = exact_version.__wrapped__
    (tmp_path / "search.py").write_text("TRIES = 1\n")
    before = version()
    (tmp_path / "removed.py").symlink_to(tmp_path / "nowhere")
    (tmp_path / ".search.py.swp").write_text("an editor's")
    assert version() == before
    (tmp_path / "search.py").write_text("TRIES = 2\n")
    assert version() != before
