import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzeval.engine.guest.inputs.domain import Domain
from fuzzeval.engine.guest.values.literals import decode, encode
from fuzzeval.engine.guest.values.shape import SearchRandom

scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(max_size=5), st.binary(max_size=5)
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner, max_size=4),
        st.lists(inner, max_size=3).map(tuple),
        st.sets(scalars, max_size=3),
        st.frozensets(scalars, max_size=3),
        st.dictionaries(scalars, inner, max_size=3),
    ),
    max_leaves=8,
)


def walk(seeds, steps, *, wide=False):
    domain, rng, current = Domain(seeds), SearchRandom("test", [7, "k", 2.5, b"z"]), seeds[0]
    rng.wide = wide
    for _ in range(steps):
        current = domain.mutate(current, rng.pick(seeds), rng)
        yield domain, current


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(values, values), min_size=1, max_size=3), st.booleans())
def test_mutants_keep_their_types_survive_as_text_and_leave_the_seeds_alone(seeds, wide):
    before = copy.deepcopy(seeds)
    for domain, mutant in walk(seeds, 30, wide=wide):
        assert all(type(value) in {type(seed[at]) for seed in seeds} for at, value in enumerate(mutant))
        assert decode(encode(mutant)) == mutant
        assert not domain.repr_is_exact or repr(mutant) == encode(mutant)
        assert domain.admits(mutant) in (True, False)
    assert seeds == before


def test_every_type_varies():
    seed = (1, 1.5, True, "ab", b"ab", [1], (1, "a"), {1}, {"a": 1}, 1j)
    mutants = [mutant for _, mutant in walk([seed], 600)]
    assert all(len({encode(mutant[at]) for mutant in mutants}) > (1 if at == 2 else 10) for at in range(len(seed)))


def test_what_all_seeds_have_in_common_is_kept():
    seeds = [([[1, 2], [3, 4]], [5, 6, 7], 3, "01"), ([[1, 2, 3], [4, 5, 6], [7, 8, 9]], [1, 9, 4, 4], 4, "110")]
    mutants = [mutant for domain, mutant in walk(seeds, 500) if domain.admits(mutant)]
    assert len(mutants) > 400
    for grid, items, count, bits in mutants:
        assert {len(row) for row in grid} == {len(grid)}
        assert count == len(items) and min(items) > 0
        assert set(bits) <= {"0", "1"}
