"""Four public Rasa projects: import, check, train, run their test stories, and extend one."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import DATA
from benchmarks.timing import BUDWOOD, run
from budwood.runtime.evaluation.scripts import run_tests

PROJECTS = ("formbot", "helpdesk-assistant", "financial-demo", "rasa-demo")
ADDITION = """
include "bot.dm"

intent ask_office_hours:
    "when is your office open"
    "what are your (opening|office) hours"
    "until what time do you work"
action say_office_hours: "We are in from nine to five."
if user ask_office_hours then say_office_hours
"""


def measure(project: str, folder: Path) -> None:
    imported = run(BUDWOOD, "import", "rasa", DATA / "rasa" / project, "-o", folder, "--json")
    report = json.loads(imported.output)
    faults = json.loads(run(BUDWOOD, "check", "bot.dm", "--json", cwd=folder).output)["diagnostics"]
    trained = run(BUDWOOD, "train", "bot.dm", "--logs", "logs.jsonl", "-o", "v1.bud", cwd=folder)
    tests = run_tests(folder / "v1.bud")
    cells = (
        project,
        f"{imported.seconds:.1f} + {trained.seconds:.1f}",
        len(faults),
        len(report["notes"]),
        f"{tests.passed} of {tests.turns} ({tests.passed / tests.turns:.3f})",
        report["counts"]["test turns left out"],
    )
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    print("| Project | Import + train, CPU s | Diagnostics | Notes | Test turns | Left out |")
    with TemporaryDirectory() as scratch:
        for project in PROJECTS:
            measure(project, Path(scratch, project))
        folder = Path(scratch, PROJECTS[-1])
        (folder / "v2.dm").write_text(ADDITION)
        for logs in (("--logs", "logs.jsonl"), ()):
            words = ("extend", "v1.bud", "v2.dm", *logs, "-o", "v2.bud", "--json")
            extended = run(BUDWOOD, *words, cwd=folder)
            diff = json.loads(extended.output)
            print(
                f"Adding an intent and a rule, {'with' if logs else 'without'} logs: {extended}; "
                f"{diff['untouched_changed']} of {diff['untouched_turns']:,} untouched decisions "
                f"changed; the network follows the rule in {diff['satisfaction']:.3f} of its turns"
            )


if __name__ == "__main__":
    main()
