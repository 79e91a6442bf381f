from fuzzeval.engine.model.suite import Progress, Status, Suite, Tally, Trail
from fuzzeval.tui.live import Interest, SnapshotReader


def test_what_did_not_change_is_not_read_again(store):
    reader, interest = (
        SnapshotReader(store),
        Interest("demo/fib", events=True),
    )
    first, second = reader.read(interest), reader.read(interest)
    assert first.detail.row.id == "demo/fib"
    assert all(getattr(first, part) is getattr(second, part) for part in ("rows", "detail", "events", "inbox"))


def test_following_stays_with_a_task_until_it_ends(store):
    reader, progress = SnapshotReader(store), Progress(Tally(), Trail())

    def followed():
        return reader.read(Interest(follow=True)).detail.row.id

    assert followed() == "demo/grade"
    store.save_progress("demo/fib", progress)
    assert followed() == "demo/fib"
    store.save_progress("demo/last", progress)
    assert followed() == "demo/fib"
    store.save_suite("demo/fib", Suite(Status.OK))
    assert followed() == "demo/last"
