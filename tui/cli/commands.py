"""The commands. Each is the `command` of the module with its name, which is imported only when it is run."""

COMMANDS = {
    "run": "Fuzz without the app.",
    "grade": "Grade model-written programs, and print pass@k.",
    "replay": "Run one program on chosen inputs, with the evidence.",
    "triage": "Diagnose timeouts and flaky references, and decide on them.",
    "open": "Browse a session, or attach to a live one.",
    "export": "Write a session's suites for another tool.",
    "doctor": "Test the sandbox, and say what to install.",
}
