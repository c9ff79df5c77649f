"""The CPU seconds that `budwood check` and the language server take: medians of five runs."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.editor import Editor

RUNS = 5
EXAMPLE = Path(__file__).parents[1] / "examples" / "restaurant" / "v2.dm"


def bot(rules: int, slots: int, intents: int, condition: Callable[[int], str]) -> str:
    """Each intent has a phrase, and there are as many actions, each with a reply."""
    lines = ["intent ask", "slot count is number", *(f"slot s{n}" for n in range(slots))]
    lines += [f'intent i{n}: "say {n} [{{s{n % slots}}}]"' for n in range(intents)]
    lines += [f'action a{n}: "Reply {n}."' for n in range(intents)]
    lines += [f"if {condition(n)} then a{n % (intents - 1)}" for n in range(rules)]
    return "\n".join(lines) + "\n"


BOTS = {
    "1,000 rules, 20 slots, 100 intents": bot(
        1_000, 20, 100, lambda n: f'user i{n % 100} and s{n % 20} = "v{n}"'
    ),
    "1,000 rules on one act, each narrower than the last": bot(
        1_000, 20, 100, lambda n: f"user ask and count > {n}"
    ),
    "1,000 rules, each with its own intent and action": bot(1_000, 20, 1_000, "user i{}".format),
    "5,000 rules, 200 slots, 500 intents": bot(
        5_000, 200, 500, lambda n: f'user i{n % 500} and s{n % 100} = "v{n}" and not known(s199)'
    ),
}


def check_seconds(path: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [Path(sys.executable).with_name("budwood"), "check", "--strict", path]
    subprocess.run(command, check=True, capture_output=True)
    return spent() - before


def edit_seconds(editor: Editor, path: Path, text: str) -> float:
    """The server's time from an edit that breaks a rule to the diagnostic. Linux only."""

    def spent() -> float:
        threads = Path(f"/proc/{editor.process_id}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    assert editor.write(path, text) == []
    before = spent()
    assert len(editor.write(path, f"{text}if user aks then a0\n")) == 1
    return spent() - before


def main() -> None:
    print(f"{EXAMPLE.name}: check {median(check_seconds(EXAMPLE) for _ in range(RUNS)):.2f}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bot.dm")
        editor = Editor(path.parent)
        for name, text in BOTS.items():
            path.write_text(text, "utf-8")
            check = median(check_seconds(path) for _ in range(RUNS))
            edit = median(edit_seconds(editor, path, text) for _ in range(RUNS))
            print(f"{name}: check {check:.2f}, edit {edit:.2f}")
        editor.quit()


if __name__ == "__main__":
    main()
