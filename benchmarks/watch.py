"""How soon does `chat --watch` have a new model, after each kind of edit to the starter bot?

python -m benchmarks.watch
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from budwood.compiler.build import compile_file
from budwood.runtime.evaluation.scripts_trial import Trial
from budwood.runtime.learning.train import train_model
from budwood.runtime.learning.watching import Watcher

STARTER = Path(__file__).parents[1] / "cli" / "starter"
EDITS = {
    "a wording": 'action inform(phone): "Ring {phone}."',
    "a rule": "if user thankyou then bye",
    "a guard": "never inform(address) if turn > 9",
    "a synonym": 'synonym "harbour": "docks"',
    "an intent, with an action and a rule": (
        'intent ask_pets: "can I bring my dog"\n'
        'action say_pets: "Dogs are welcome."\n'
        "if user ask_pets then say_pets and continue"
    ),
}


def main() -> None:
    with TemporaryDirectory() as scratch:
        bot = shutil.copytree(STARTER, Path(scratch, "starter")) / "bot.dm"
        model, _ = train_model(compile_file(bot))
        trial, watcher = Trial(model), Watcher(model, bot)
        for name, statements in EDITS.items():
            bot.write_text(f"{bot.read_text(encoding='utf-8')}{statements}\n", encoding="utf-8")
            started = time.process_time()
            extension = watcher.refresh()
            assert extension is not None
            trial.go_on_with(extension.model)
            trial.say("what is the phone number")
            print(f"{name:<40} {time.process_time() - started:.2f} CPU seconds")


if __name__ == "__main__":
    main()
