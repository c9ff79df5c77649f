"""Printing how well a model understands labelled sentences."""

from typing import TYPE_CHECKING

from budwood.cli.log_report import show_unknown
from budwood.cli.terminal import say

if TYPE_CHECKING:
    from budwood.runtime.evaluation.understanding import UnderstandingReport

_LONGEST_EXAMPLE = 100


def show(report: "UnderstandingReport") -> None:
    say(f"Understanding of {report.utterances:,} utterances", bold=True)
    say(f"  intent accuracy    {report.intent_accuracy:.3f}")
    say(f"  slot F1            {report.slot_f1:.3f}")
    say(f"  act F1             {report.act_f1:.3f}")
    say(f"  calibration error  {report.calibration_error:.3f}")
    show_unknown(report.unknown_acts, {}, {})
    if report.confusions:
        say("\nCommonest confusions", bold=True)
    for confusion in report.confusions:
        say(f"{confusion.count:>6,}  expected {confusion.expected}, heard {confusion.heard}")
        for example in confusion.examples:
            say(f"          {' '.join(example.split())[:_LONGEST_EXAMPLE]}")
