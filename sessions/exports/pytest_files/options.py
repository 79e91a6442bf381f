"""Command-line options of the exported suites."""

import pytest

collect_ignore = ["references", "fuzzeval_support"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fuzzeval")
    group.addoption("--solutions", metavar="DIR", help="test the programs in DIR, named as in references/")
    group.addoption("--edge", action="store_true", help="hold --solutions to the edge tier too")
    group.addoption("--task-timeout", type=float, metavar="SECONDS", help="time for all of one program's calls")
