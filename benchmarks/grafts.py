"""Ten grafts in a row with no logs, and refining the last by reinforcement.

python -m benchmarks.grafts
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.dsl.strings import quote_string
from budwood.runtime.evaluation.users import evaluate_users
from budwood.runtime.learning.extend import extend_model
from budwood.runtime.learning.train import refine_model, train_model
from budwood.runtime.model.model import Model

FIRST = Path(__file__).parents[1] / "examples" / "beijing" / "v1.dm"
FLAGS = ("carryout", "good_for_dating", "private_room", "internet", "without_waiting")
FACTS = ("waiting_line", "discount", "business_hours")
ADDITIONS = [
    "intent confirm\nif user confirm(slot) then inform(slot)",
    *(f"slot {s} requestable\nif user request({s}) then inform({s})" for s in FACTS),
    *(f"slot {s} informable requestable is flag\nif user inform({s}) then offer" for s in FLAGS),
    'intent ask_parking: "where can I park"\naction say_parking: "Behind the building."\n'
    "if user ask_parking then say_parking",
]


def show(label: str, model: Model, users: Bot | None, dialogues: int = 1000) -> None:
    report = evaluate_users(model, users, dialogues=dialogues)
    print(f"{label}: success {report.success:.3f}, reward {report.reward:.2f}", flush=True)


def main() -> None:
    first = compile_file(FIRST)
    model, _ = train_model(first)
    show("the first version, its own users", model, first)
    with TemporaryDirectory() as folder:
        for count in range(1, len(ADDITIONS) + 1):
            path = Path(folder, f"v{count}.dm")
            path.write_text("\n".join([f"include {quote_string(str(FIRST))}", *ADDITIONS[:count]]))
            model = extend_model(model, compile_file(path)).model
            if count in (1, 5, 10):
                show(f"after {count} grafts, the first version's users", model, first)
    refined, _ = refine_model(model)
    show("after 10 grafts, its own users", model, None, 2000)
    show("refined, its own users", refined, None, 2000)
    show("refined, the first version's users", refined, first)


if __name__ == "__main__":
    main()
