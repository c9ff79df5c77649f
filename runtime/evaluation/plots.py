"""Learning curves, as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from budwood.dsl.errors import InputError, needs_extra
from budwood.runtime.evaluation.curves import WINDOW, Curve, moving_success
from budwood.runtime.model.files import StrPath, write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_UNSTEADY = 50  # dialogues, before which a moving mean is mostly noise


class Curves(NamedTuple):
    """Of one run."""

    outcomes: Sequence[bool]
    tests: Sequence[tuple[int, float]]


def blank_figure(path: StrPath) -> "Figure":
    """Raises for whatever would stop a plot, so call it before a long run too."""
    if Path(path).suffix[1:].lower() not in _FORMATS:
        raise InputError(path, f"a plot's name ends in .{', .'.join(_FORMATS)}")
    with needs_extra("plots"):
        from matplotlib.figure import Figure
    return Figure(figsize=(10, 3.8), dpi=80, layout="constrained")


def plot_curves(path: StrPath, schemes: Mapping[str, Sequence[Curves]], teacher: float) -> None:
    """Each scheme's mean over its runs, in a band from the lowest run to the highest."""
    figure = blank_figure(path)
    training, testing = figure.subplots(1, 2, sharey=True)
    for name, runs in schemes.items():
        moving = np.array([moving_success(run.outcomes) for run in runs])
        start = min(_UNSTEADY, moving.shape[1] // 2)
        _band(training, range(start + 1, moving.shape[1] + 1), moving[:, start:], name)
        tests = np.array([run.tests for run in runs])
        _band(testing, tests[0, :, 0], tests[:, :, 1], name)
    titles = f"What users met (last {WINDOW} dialogues)", "The student alone"
    for axes, title in zip((training, testing), titles, strict=True):
        axes.axhline(teacher, color="black", linestyle="--", linewidth=1, label="teacher")
        axes.set(title=title, xlabel="Dialogues")
    training.set(ylabel="Success", ylim=(max(0, teacher - 0.45), min(1, teacher + 0.3)))
    testing.legend(loc="lower right", fontsize="small")
    with write_whole(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())


def _band(axes: "Axes", dialogues: ArrayLike, runs: Curve, name: str) -> None:
    (line,) = axes.plot(dialogues, runs.mean(0), label=name, linewidth=1.2)
    axes.fill_between(dialogues, runs.min(0), runs.max(0), color=line.get_color(), alpha=0.1, lw=0)
