"""The commands. Each is the `command` of the module with its name, which is imported only when it is run."""

import importlib

import click

COMPLETING = "_FUZZEVAL_TUI_COMPLETE"  # the variable by which a shell asks for completions
COMMANDS = {
    "run": "Fuzz without the app.",
    "grade": "Grade model-written programs, and print pass@k.",
    "diff": "Find inputs on which two versions of your code differ.",
    "replay": "Run one program on chosen inputs, with the evidence.",
    "triage": "Diagnose timeouts and flaky references, and decide on them.",
    "generate": "Sample programs from an OpenAI-compatible endpoint.",
    "certify": "Calibrate when to trust a sample, with a bound on the errors.",
    "select": "Accept or abstain on new samples, by a saved selector.",
    "verify": "Keep the training examples that pass tests.",
    "report": "Write a session's results as one HTML or Markdown file.",
    "open": "Browse a session, or attach to a live one.",
    "export": "Write a session's suites for another tool.",
    "image": "Build the image that --isolation container runs programs in.",
    "doctor": "Test the sandbox, list the toolchains, and say what to install.",
    "completion": "Print the script that makes Tab complete in a shell.",
}


def command_named(name: str) -> click.Command:
    """With no name, the one that opens the app."""
    command: click.Command = importlib.import_module(f"{__package__}.{name or 'watch'}").command
    return command
