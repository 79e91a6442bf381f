"""A job that does what its task's id says. Workers import it, so it cannot live in a test module."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from fuzzeval.engine.fuzz.model import Progress, Settings, Status, Suite, Tally, Trail
from fuzzeval.engine.tasks.model import Task
from fuzzeval.sandbox.errors import SandboxError


@dataclass
class ScriptedJob:
    task: Task  # its prompt names a folder for notes
    settings: Settings
    pinned: tuple

    def run(self, servers):
        notes = Path(self.task.prompt)
        again = (notes / self.task.id).exists()
        (notes / self.task.id).touch()
        with (notes / "order").open("a") as order:
            print(self.task.id, file=order)
        if self.task.id == "dies" or (self.task.id == "dies-once" and not again):
            os._exit(9)
        if self.task.id == "raises":
            raise KeyError("a bug")
        if self.task.id == "no-jail":
            raise SandboxError("the jail broke")
        execs = 0
        while self.task.id == "slow" and not (notes / "go").exists():
            execs += 1
            yield Progress(Tally(execs=execs), Trail())
            time.sleep(0.01)
        yield Suite(Status.OK, tally=Tally(tests=self.settings.target))
