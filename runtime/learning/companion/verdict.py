"""Whether a student may replace the current model, and on what evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from budwood.runtime.learning.companion.rota import rate

# "Measurably no worse": with 95% confidence, the student loses less success than this.
TOLERANCE = 0.02

_Z = 1.645  # one-sided
# A live verdict is asked for again and again, and each look is another chance to be lucky.
_Z_REPEATED = 2.5
_SETTLED = 3.5
_LEAST_DIALOGUES = 30


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    student: float | None  # success, where it was measured
    current: float | None
    evidence: tuple[str, ...]


def weigh(gain: float, error: float, z: float = _Z) -> tuple[bool, str]:
    """The verdict on a gain in success with this standard error, and the sentence that gives it."""
    least = gain - z * error
    return bool(least > -TOLERANCE), (
        f"The student gains {gain:+.3f} in success, and with 95% confidence {least:+.3f} or more; "
        f"it needs {-TOLERANCE:+.3f}."
    )


def paired_gain(outcomes: Sequence[bool], others: Sequence[bool]) -> tuple[float, float]:
    """The gain in success with the same users, and its standard error."""
    gains = np.subtract(outcomes, others, dtype=np.float64)
    return float(gains.mean()), float(gains.std(ddof=1)) / math.sqrt(len(gains))


def is_settled(student: Sequence[bool], current: Sequence[bool]) -> bool:
    """Whether more users could hardly change the verdict. Looking early takes a stricter bound."""
    gain, error = paired_gain(student, current)
    return abs(gain + TOLERANCE) > _SETTLED * error


def on_same_users(student: Sequence[bool], current: Sequence[bool], rival: str) -> Verdict:
    promoted, sentence = weigh(*paired_gain(student, current))
    own, theirs = float(np.mean(student)), float(np.mean(current))
    measured = (
        f"With the same {len(student):,} new simulated users, the student alone succeeds "
        f"{own:.3f} of the time, and {rival} {theirs:.3f}."
    )
    return Verdict(promoted, own, theirs, (measured, sentence))


def on_live_users(student: Sequence[bool], current: Sequence[bool]) -> Verdict:
    counts = (
        f"Of the conversations with feedback, drawn at random, the student alone had "
        f"{len(student):,} and the current model {len(current):,}."
    )
    if min(len(student), len(current)) < _LEAST_DIALOGUES:
        return Verdict(False, None, None, (counts, f"Each needs {_LEAST_DIALOGUES} at least."))
    (own, error), (theirs, their_error) = rate(student), rate(current)
    promoted, sentence = weigh(own - theirs, math.hypot(error, their_error), _Z_REPEATED)
    caveat = (
        "The student went on learning while it was measured, and users who gave no feedback "
        "are not counted."
    )
    return Verdict(promoted, own, theirs, (counts, sentence, caveat))
