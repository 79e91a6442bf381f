import pytest

from fuzzeval.sandbox.backends import seccomp
from fuzzeval.sandbox.errors import SandboxError

try:
    import pyseccomp
except (ImportError, RuntimeError) as error:
    pytest.skip(str(error), allow_module_level=True)

RESOLVE, UNKNOWN = pyseccomp.resolve_syscall, -1


def filters():
    """Built anew, past their caches."""
    return [
        seccomp.bubblewrap_filter.__wrapped__(False),
        seccomp.landlock_filter.__wrapped__(1, False),
        seccomp.landlock_child_filter.__wrapped__(True),
    ]


def test_a_libseccomp_that_knows_no_call_since_linux_5_0_builds_the_same_filters(monkeypatch):
    expected = filters()
    monkeypatch.setattr(
        pyseccomp, "resolve_syscall", lambda *call: UNKNOWN if RESOLVE(*call) >= 424 else RESOLVE(*call)
    )
    assert filters() == expected


def test_the_numbers_are_those_that_libseccomp_has():
    for name, number in seccomp._NUMBERS.items():
        assert RESOLVE(pyseccomp.Arch.NATIVE, name) in (number, UNKNOWN)


def test_a_call_that_cannot_be_filtered_is_never_left_open(monkeypatch):
    monkeypatch.setattr(
        pyseccomp, "resolve_syscall", lambda arch, name: UNKNOWN if name == "bpf" else RESOLVE(arch, name)
    )
    with pytest.raises(SandboxError, match=r"cannot filter bpf.*Upgrade libseccomp"):
        filters()
