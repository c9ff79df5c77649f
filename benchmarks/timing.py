"""What a command costs."""

import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

BUDWOOD = Path(sys.executable).with_name("budwood")


@dataclass(frozen=True)
class Cost:
    seconds: float  # of CPU: user and system
    megabytes: float  # at the peak
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} CPU s, {self.megabytes:.0f} MB"


def run(
    *command: object,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    typed: str | None = None,
    reports: bool = False,
) -> Cost:
    """Run a command in a new process. It must succeed or, with `reports`, print its report."""
    words = [str(word) for word in command]
    # Through GNU time: a child forked from this process would inherit its peak of memory.
    done = subprocess.run(
        ["time", "--format=\n%U %S %M", *words],
        capture_output=True,
        input=typed,
        text=True,
        cwd=cwd,
        # With bytecode cached, as it is in an installed copy.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | dict(env or {}),
        check=False,
    )
    lines = done.stderr.splitlines()
    if done.returncode and not (reports and done.stdout):
        raise RuntimeError("\n".join([" ".join(words), *lines[-20:]]))
    user, system, kilobytes = map(float, lines[-1].split())
    return Cost(user + system, kilobytes / 1024, done.stdout)
