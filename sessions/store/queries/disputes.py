"""Second references, the searches for disputes that are due, and what the searches found."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from fuzzeval.engine.disputes.model import DisputedTest, DisputeOrigin, DisputesFound, SecondReference, Voter
from fuzzeval.engine.model.task import task_key
from fuzzeval.sessions.store import codec, dispute_digests
from fuzzeval.sessions.store.session import Store


class DueSearch(NamedTuple):
    """A task that is still to be searched for disputes."""

    position: int
    digest: str  # of all that its disputes depend on


def due_search(store: Store, task_id: str) -> DueSearch | None:
    """A task is searched only once its programs are graded."""
    found = store.db.query(
        "SELECT position, dispute_digest FROM tasks WHERE key = ? AND search_due AND NOT due", task_key(task_id)
    )
    return DueSearch(*found[0]) if found else None


def is_current(store: Store, search: DueSearch) -> bool:
    return bool(store.db.query("SELECT 1 FROM tasks WHERE position = ? AND dispute_digest = ?", *search))


def other_answers(store: Store, search: DueSearch) -> tuple[SecondReference | None, tuple[Voter, ...], bool]:
    """The programs whose answers the tests are compared with, and whether the prompt's examples are too."""
    db, voters = store.db, []
    for program, _, level in dispute_digests.voters_of(db, search.position):
        source = db.value("SELECT source FROM sources WHERE program = ?", program)
        voters.append(Voter(codec.load_text(source), level >= 2, level >= 3))
    second = db.query(
        "SELECT reference FROM second_references JOIN tasks USING (key) WHERE position = ?", search.position
    )
    reference = SecondReference(*json.loads(second[0][0])) if second else None
    return reference, tuple(voters), dispute_digests.is_contradicted(db, search.position)


def save(store: Store, search: DueSearch, found: DisputesFound) -> None:
    db = store.db
    db.execute("REPLACE INTO dispute_searches VALUES (?, ?, ?)", *search, found.note)
    db.execute("DELETE FROM found_disputes WHERE position = ?", search.position)
    for one in found.disputes:
        values = (one.origin.value, codec.dump(one.examples), codec.dump_text(one.other_source))
        db.execute("INSERT INTO found_disputes VALUES (?, ?, ?, ?)", search.position, *values)
    dispute_digests.refresh(db, search.position)


def give_up(store: Store, search: DueSearch, reason: str) -> None:
    """Take the search out of this run. It is saved under an empty digest, which has the next run try it again."""
    save(store, search._replace(digest=""), DisputesFound(note=reason))
    store.db.execute("UPDATE tasks SET search_due = 0 WHERE position = ?", search.position)


def current(store: Store) -> Iterator[tuple[str, DisputeOrigin, list[DisputedTest], str]]:
    """For each dispute that still counts: the task's id, the origin, the disputed tests and the other program."""
    for task_id, origin, examples, source in store.db.query(
        "SELECT id, origin, examples, found_disputes.source FROM found_disputes JOIN dispute_searches USING (position)"
        " JOIN tasks USING (position, dispute_digest) ORDER BY position, origin DESC"
    ):
        tests = [DisputedTest(*one) for one in json.loads(examples)]
        yield task_id, DisputeOrigin(origin), tests, codec.load_text(source)


def notes(store: Store) -> dict[str, str]:
    """By task, why some tests could not be compared."""
    return dict(
        store.db.query(
            "SELECT id, note FROM dispute_searches JOIN tasks USING (position)"
            " WHERE note != '' AND tasks.dispute_digest != ''"
            " AND dispute_searches.dispute_digest IN (tasks.dispute_digest, '') ORDER BY position"
        )
    )


def keys_with_second_reference(store: Store) -> set[str]:
    return {row[0] for row in store.db.query("SELECT key FROM second_references")}


def save_second_reference(store: Store, key: str, reference: SecondReference) -> bool:
    """Returns whether the session has a task with this key."""
    text = codec.dump(reference)
    store.db.execute("REPLACE INTO second_references VALUES (?, ?, ?)", key, codec.digest_of(text), text)
    if found := store.db.query("SELECT position FROM tasks WHERE key = ?", key):
        dispute_digests.refresh(store.db, found[0][0])
    return bool(found)
