"""The messages between the host and the services that run in a jail.

A request is trusted, and goes in with marshal. A reply comes back as JSON from a process that runs untrusted code, so
the host checks it against the type that is declared here.
"""

# Annotations are not postponed here, since `TypedDict` would compile each one as every jail starts.
from enum import StrEnum
from typing import Any, NamedTuple, NotRequired, Protocol, TypedDict

from .packages import Package

Texts = tuple[str, str]  # an input: its positional arguments, and its keyword-only ones or ""
Heat = list[tuple[int, int]]  # lines, each with the steps that were spent on it
Variables = dict[str, str]

# Where every part of an outcome counts, a task's examples are several scripts, of which some begin with a comment.
NEXT_SCRIPT, FOR_PYTEST = "\n\f\n", "# for pytest\n"


class Entry(StrEnum):
    """Each service's entry point, as a module and a function in this package."""

    ARCS = "services.arcs:serve"
    CANDIDATE = "services.candidate:serve"
    CHECKER = "services.checker:serve"
    DRAWS = "services.draws:serve"
    DRIVEN = "services.driven:serve"
    DRIVEN_SEARCH = "services.driven:search"
    HUNT = "services.hunt:serve"
    OBSERVER = "services.observer:serve"
    PROPERTIES = "services.properties:serve"
    PYTEST_SHELL = "services.pytests:serve"
    REFERENCE = "services.reference:serve"
    REPLAY = "services.replay:serve"
    SCRIPT = "services.script:serve"
    SEARCH = "services.fuzz:serve"
    SHELL = "services.shell:serve"
    STRATEGIES = "services.strategies:serve"
    TIMEOUTS = "services.timeouts:serve"
    TRACING = "services.tracing:serve"


class Link(Protocol):
    """A jailed process's connection to the host."""

    def receive(self) -> Any: ...
    def send(self, message: object) -> None: ...
    def mark(self, data: bytes) -> None:
        """Restart the watchdog's clocks, and leave `data` where the host finds it even after a crash."""


class BuiltProgram(TypedDict):
    """A program that runs as a process of its own, with what its text gives away."""

    language: str
    program: bytes
    argv: list[str]
    env: dict[str, str]
    sites: tuple[tuple[int, int], ...]  # each block's place in the program, and its line
    lines: list[int]
    interface: tuple[Any, ...] | None  # as `Interface.plain` gives it; None if it reads standard input
    constants: list[Any]
    strings: list[Any]
    any_status: bool


class ReferenceRequest(TypedDict):
    """What any service needs in order to run a task's reference."""

    source: str
    prelude: str
    package: Package
    entry_point: str
    prompt: str
    preamble: str
    base_tests: str
    under_pytest: bool  # the base tests need it
    base_inputs: tuple[str, ...]
    examples: str  # test code that only adds seeds
    seeds: list[Texts]  # of the task's suite, which show its domain
    sentences: tuple[Any, ...]  # of the constraints that the statement lists, each a `stated.rules.Sentence`
    layout: tuple[Any, ...] | str  # of a standard input, as `Layout.plain` gives it, or why none was found
    contract: str
    constraint: str
    domain: str
    isolate: bool
    truthy: bool
    oracle: str
    tolerance: tuple[Any, ...]
    parts: tuple[Any, ...]  # the fields of `outcomes.Parts`
    checker: str
    max_output_chars: int
    built: BuiltProgram | None  # None for a Python function


class SeededRequest(ReferenceRequest):
    """What any search for inputs needs."""

    step_limit: int
    seed: str


class SearchRequest(SeededRequest):
    """Starts the fuzz loop."""

    example_inputs: tuple[str, ...]  # of a built program's prompt
    wanted: tuple[str, ...]  # inputs to try first
    dropped: tuple[Texts, ...]  # inputs that are to be no test, so that none of them counts as killing a mutant
    depth: int
    target: int
    max_execs: int
    killed: dict[int, tuple[str, str]]  # the tries on which the watchdog ended earlier runs, with cause and detail
    last_attempt: bool


class SearchNews(TypedDict):
    """What the fuzz loop has found since its last report."""

    corpus: list[tuple[str, str, int, int | None, str, str, bool]]
    findings: list[tuple[str, str, str, str, int, int, int, bool]]
    points: list[tuple[int, int, int]]
    domain: list[tuple[str, str, str]]


class SearchReport(TypedDict):
    """The fuzz loop's news and totals, after one slice of its work."""

    news: SearchNews
    execs: int
    found: int
    rejected: int
    timeouts: int
    steps: int
    wasted_steps: int
    step_limit: int
    step_budget: int
    is_killing_mutants: bool
    ending: str  # why the search is over; empty while it goes on
    last_fault: str


class SearchFinds(TypedDict):
    """The fuzz loop's tests from some position on, the ranking of them all, and the mutants with their killers."""

    finds: list[tuple[str, str, str, str]]
    ranking: list[int]
    mutants: list[tuple[int, str, int | None]]


class HuntRequest(SeededRequest):
    """Starts the reference's side of a hunt."""

    known: list[Texts]  # the suite's inputs
    constants: list[Any]  # the program's
    anywhere: bool  # Edge inputs count too.
    tries: int
    steps: int


class Lead(NamedTuple):
    """An input of a hunted program that is worth changing, with what the program compared in it."""

    texts: Texts
    steps: int
    compared: list[str]  # pairs of operands, as literals
    is_new: bool  # It took the program somewhere new.


class HuntNews(NamedTuple):
    """A hunt's next inputs."""

    tests: list[tuple[str, str, str]]  # each with its keyword arguments and the reference's output
    share: float  # of the budget, that has been used
    unreached: list[int]  # lines of the reference


class HuntCalls(Protocol):
    """The service that makes a hunt's inputs. Each lead is the fields of a `Lead`."""

    def more(self, leads: list[tuple[Any, ...]], count: int) -> HuntNews: ...
    def is_ordinary(self, texts: Texts) -> bool: ...
    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]: ...


class Observed(NamedTuple):
    """What a hunted program did on some inputs, and its totals so far."""

    outputs: list[str | None]  # "" if it gave none, and None if it seems only to be slow
    leads: list[Lead]
    steps: int
    reached: int
    blocks: int
    unreached: list[int]  # lines


class ObserverCalls(Protocol):
    """The service that runs a hunted program with counters. It stops early once it has taken `most_steps` in all."""

    def run(self, inputs: list[Texts], most_steps: int) -> Observed: ...


class ProgramRequest(TypedDict):
    """Starts a candidate's process."""

    source: str
    prelude: str
    package: Package
    entry_point: str
    explain: bool
    pinned: tuple[str, ...]  # the causes of flakiness that a decision holds still
    total_steps: int  # 0 if its steps are not counted
    only_loops: NotRequired[bool]  # Steps have no limit, and serve only to prove a loop endless.
    is_contest: bool  # It may recurse as deeply as a judge allows.


class CallsRequest(TypedDict):
    """Calls for a candidate. Each is its frozen arguments."""

    calls: list[bytes]
    own: list[int]  # the positions of those that are the source's own tests
    parts: tuple[Any, ...]
    truthy: bool
    whole: bool
    as_base_tests: bool
    carry_on: bool
    budget: tuple[Any, ...] | None
    steps: NotRequired[int]  # for one call, where there is no budget
    allowance_s: NotRequired[float]  # for all the calls, if steps are not counted. It then reports `out_of_steps`


class TestsRequest(TypedDict):
    """Base tests to run inside a candidate's process, and the token to send back after their last line."""

    tests: str
    private: list[str]  # the names in them that must not replace those of the program
    token: str


class CandidateReply(TypedDict, total=False):
    """A candidate's answers, or its token, or how it failed."""

    answers: list[str]
    cpu_s: float
    slowest_s: float  # of the calls that are not the source's own tests
    steps_left: int  # of the total, if they are counted
    token: str
    out_of_steps: int | None  # the line of a loop that was proved endless, if one was
    fault: str
    detail: str
    traceback: str


class TrialRequest(TypedDict):
    """Inputs for the unchanged reference, and the conditions to run them under."""

    source: str
    prelude: str
    package: Package
    entry_point: str
    inputs: list[Texts]
    parts: tuple[Any, ...]
    truthy: bool
    random: int
    clock: int
    set_order: int
    isolated: bool
    twice: bool
    trace: bool  # the last input gets the lines that it runs in place of its outcome


Trace = list[tuple[int, Variables]]  # each line that a call ran, with the variables after it
TrialReply = list[str | Trace | None]
Arcs = list[tuple[int, int]]


class StructureReply(NamedTuple):
    """What coverage.py says could be reached in a Python reference."""

    lines: list[int]
    arcs: Arcs
    on_import: Arcs


class LargeRequest(TypedDict):
    """Asks for one large input, with the reference's outcome."""

    style: int  # its position among `large.styles.STYLES`
    shrunk: int  # how many times the reference has been too costly
    seed: int
    steps: int  # that the reference may take
    known: list[str]  # the recipes that are tests already


class LargeAttempt(TypedDict):
    """What came of one large input."""

    recipe: str
    output: str  # empty if it is no test
    steps: int  # more than were allowed, if the reference is too costly
    input_bytes: int


class Shrinking(Protocol):
    """A service that holds a reference and its task's domain."""

    def simpler(self, texts: Texts, tried: list[Texts]) -> list[tuple[str, str, str]]: ...
    def large(self, request: LargeRequest) -> LargeAttempt: ...


class Recorded(TypedDict):
    """What a run of the base tests around the reference shows."""

    calls: list[tuple[str, str, str, float]]  # each with its outcome and its seconds
    fault: str
    needs_objects: bool  # they share more than plain data with a program, and so must run in its process
    names_read: list[str]  # besides the entry point, which they would take from a program that defines them
    names_bound: list[str]  # which a program might read
    can_fail: bool  # a function that raises and one that does nothing both fail them behind the proxy


class Judged(TypedDict):
    """What the base tests make of a program's outcomes."""

    fault: str
    last_call: list[str]
    needs_objects: bool


class Expected(TypedDict):
    """The reference's output for an input that a user chose."""

    output: str
    note: str


class ReferenceCalls(Shrinking, Protocol):
    """The service that holds a Python reference and its base tests."""

    def record(self) -> Recorded: ...
    def judge(self, known: list[tuple[Texts, str]]) -> Judged: ...
    def answers(self, calls: list[bytes], whole: bool) -> list[tuple[str, float]]: ...
    def accepts(self, pairs: list[tuple[bytes, str]]) -> list[bool]: ...
    def expect(self, texts: Texts) -> Expected: ...


class Ending(StrEnum):
    """How a traced call ended."""

    RETURNED = "returned"
    RAISED = "raised"
    TOO_DEEP = "too deep"
    LIMIT = "limit"


class LineCount(TypedDict):
    """What the first traced run of a call finds."""

    ending: Ending
    detail: str  # the exception, if it raised
    last: int  # how many lines had run by then
    secs: list[tuple[int, float]]  # for each line


class RecordedCall(TypedDict):
    """What the second traced run of a call finds."""

    heat: Heat
    stack: list[tuple[str, int, Variables, int]]
    endless: str  # the evidence that it would never end
    suspect_loop: int  # the line of a `while` that was running at the end, with no sign of nearing an exit
    window: list[tuple[int, str, int, int, Variables]]
    returned: str


class CostlyCall(RecordedCall):
    """What was seen of a reference's call up to its limit."""

    operation: tuple[int, int, bool] | None  # the line and price of work inside C, and whether that allocates


class TraceRequest(TypedDict):
    """A Python candidate and one input to trace it on."""

    program: ProgramRequest
    call: bytes  # the frozen arguments
    parts: tuple[Any, ...]
    reads_stdin: bool
    fails_to_load: bool  # Loading it is traced in place of the call.


class TraceCalls(Protocol):
    """The service that traces a Python candidate. Its process ends after one call."""

    def count(self, most_lines: int, most_s: float) -> LineCount: ...
    def record(self, ending: str, last: int) -> RecordedCall: ...


class BlocksRun(TypedDict):
    """What a built program's counters say of one call."""

    heat: Heat
    lines: list[int]  # that begin a block
    cause: str  # empty if it finished
    detail: str
    line: int  # of the fault, or of the last block that ran


class CostCurve(TypedDict):
    """A call's cost against the argument that drives it."""

    driver: str
    growth: str
    curve: list[tuple[str, str, Any, int | None]]
    boundary: tuple[Any, Any]


class RerunState(TypedDict):
    """How far a call under a larger budget has come. The two texts are empty until it ends."""

    steps: int
    heat: Heat
    outcome: str
    output: str


class DebuggerCalls(Protocol):
    """A service that measures what a reference's calls cost."""

    def survey(self, texts: Texts, limit: int) -> CostlyCall: ...
    def measure(self, texts: Texts, limit: int, seeds: list[Texts], fatal: list[Texts]) -> CostCurve | None: ...
    def rerun(self, texts: Texts, limit: int) -> RerunState: ...
    def cost(self, texts: Texts, limit: int) -> int | None: ...
    def names(self, texts: Texts) -> list[str]: ...
    def admitted(self, constraint: str, inputs: list[Texts]) -> list[bool] | str: ...


class Called(NamedTuple):
    """What came of some calls of a built program."""

    results: list[str | tuple[str, str, int]]  # each the output's text, or the cause, detail and line of a fault
    deaths: list[int]  # the status of each process that ended during one


class DrivenCalls(Shrinking, DebuggerCalls, Protocol):
    """The service that holds a built program."""

    def lines(self) -> list[int]: ...
    def reached(self, inputs: list[str]) -> list[list[int]]: ...
    def blocks(self, texts: Texts, limit: int) -> BlocksRun: ...
    def calls(
        self, calls: list[tuple[str, str]], limit: int | None, isolated: bool, variant: int, most_faults: int
    ) -> Called: ...


class DrawRequest(ReferenceRequest):
    """Starts the generator of certification's tests."""

    with_outputs: bool
    parents: list[Texts]  # further inputs to mutate
    refused: list[Texts]
    step_limit: int


class DrawCalls(Protocol):
    """The generator of certification's tests."""

    def draw(self, seed: str, count: int) -> list[tuple[str, str, str]]: ...


class RunRequest(TypedDict):
    """One command for a jail's shell."""

    argv: list[str]
    env: dict[str, str]
    stdin: bytes | None
    cpu_s: float
    stdout_bytes: int
    token: str  # the file that a run of tests makes after its last line
    is_program: bool
    deep_stack: bool


class RunReply(TypedDict):
    """How one command ended. `stdout` is only the first piece of a long output."""

    status: int
    stdout: str
    stdout_chars: int
    overflowed: bool
    stderr: str
    cpu_s: float
    charged_s: float
    finished: bool


class ShellCalls(Protocol):
    """A jail's scratch folder, and the processes that run in it."""

    def put(self, files: dict[str, bytes]) -> None: ...
    def mirror(self, folder: str, into: str) -> None: ...
    def names(self, pattern: str) -> list[str]: ...
    def get(self, name: str, offset: int, size: int) -> bytes: ...
    def check(self, source: str) -> tuple[int, str] | None: ...
    def run(self, order: RunRequest) -> RunReply: ...
    def stdout_from(self, offset: int) -> str: ...


class SharedReply(TypedDict):
    """The runs that one turn of a shared process completed."""

    runs: list[tuple[int, str, str]]  # each an exit status, a standard output and a standard error
    cpu_s: float
    ended: bool  # the process ended during the next run


class ScriptCalls(Protocol):
    """What a shell that holds one whole Python program offers besides."""

    def syntax_error(self) -> tuple[int, str] | None: ...
    def share(self, inputs: list[bytes], cpu_s: float) -> SharedReply: ...


class CheckerCalls(Protocol):
    """The service that holds a checker. Each value is a literal, and the arguments may be a recipe."""

    def accepts(self, output: str, arguments: str, answer: str) -> bool: ...


class PropertyCalls(Protocol):
    """The service that evaluates a teacher's properties."""

    def truths(self, expression: str, calls: list[tuple[str, str]]) -> list[bool | None]: ...


class StrategyCalls(Protocol):
    """The service that draws values with Hypothesis."""

    def draws(self, kind: Any, count: int, size: int, seed: int) -> list[Any]: ...
