"""`budwood chat --watch`: the model is extended in the background, between the user's turns."""

import sys
import threading
import time
from pathlib import Path

import click

from budwood.cli.chat_terminal import PROMPT, Terminal, note
from budwood.cli.terminal import progress, say
from budwood.dsl.errors import BudwoodError, InputError
from budwood.runtime.evaluation.scripts_trial import Trial
from budwood.runtime.learning.watching import Watcher
from budwood.runtime.model.bud import save_model
from budwood.runtime.model.files import refuse_overwrite

_POLL_SECONDS = 0.05


class WatchingTerminal(Terminal):
    def __init__(
        self, trial: Trial, model: Path, bot: Path, output: Path | None, *, explain: bool
    ) -> None:
        if not bot.is_file():
            raise InputError(bot, "there is no such file; name the .dm file to watch")
        if output:
            refuse_overwrite(output, [model, bot])
        super().__init__(trial, explain=explain)
        self._watcher = Watcher(trial.agent.model, bot)
        self._model, self._bot, self._output = model, bot, output
        self._lock = threading.Lock()
        self._leaving = threading.Event()
        self._is_prompting = False

    def run(self) -> None:
        first = self.trial.agent
        note(f"Watching {self._bot}.")
        self._catch_up()
        if self.trial.agent is not first:
            self.trial.begin()
        thread = threading.Thread(target=self._poll, daemon=True)
        thread.start()
        try:
            super().run()
        finally:
            self._leaving.set()
        thread.join()
        if self.trial.agent is not first and self._output is None:
            extend = f"budwood extend {self._model} {self._bot} -o NEW.bud"
            note(f"{self._model} is unchanged. To keep your edits in a model: {extend}")

    def take(self, line: str) -> None:
        with self._lock:
            self._catch_up()
            super().take(line)

    def read(self) -> str:
        self._is_prompting = True
        try:
            return super().read()
        finally:
            self._is_prompting = False

    def _poll(self) -> None:
        seen = None
        while not self._leaving.wait(_POLL_SECONDS):
            with self._lock:
                # An editor may save in two steps, so the files must have come to rest.
                seen, earlier = self._watcher.changes(), seen
                if seen and seen == earlier:
                    self._draw("")
                    self._catch_up()
                    self._draw(PROMPT + _typed())

    def _catch_up(self) -> None:
        if not self._watcher.changes():
            return
        started = time.perf_counter()
        try:
            with progress() as show:
                extension = self._watcher.refresh(show)
            if extension is None:
                return
            self.trial.go_on_with(extension.model)
        except BudwoodError as error:
            say(str(error), colour="red", err=True)
            note("Going on with the last model that worked.")
            return
        how = "Trained" if extension.trained else "Updated"
        note(f"{how} from {self._bot} in {time.perf_counter() - started:.1f} s.")
        try:
            if self._output:
                refuse_overwrite(self._output, self._watcher.sources)
                save_model(extension.model, self._output)
        except BudwoodError as error:
            say(str(error), colour="red", err=True)

    def _draw(self, line: str) -> None:
        """Replace the line that the user is typing on."""
        if self._is_prompting and sys.stdout.isatty():
            click.echo(f"\r\x1b[K{line}", nl=False)


def _typed() -> str:
    readline = sys.modules.get("readline")
    return readline.get_line_buffer() if readline else ""
