"""Figures for Prometheus. No label ever holds anything that a client sent."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    Summary,
)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "budwood_request_seconds",
            "Time to answer a request.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.turns = Counter(
            "budwood_turns", "Turns, by who chose.", ["model", "source"], registry=registry
        )
        self.feedback = Counter(
            "budwood_feedback", "Outcomes reported.", ["model", "success"], registry=registry
        )
        self.ratings = Summary(
            "budwood_rating", "Users' ratings, from 1 to 5.", ["model"], registry=registry
        )
        self.failed_calls = Counter(
            "budwood_failed_calls", "Calls that failed or timed out.", registry=registry
        )
        self.lost_lines = Counter(
            "budwood_lost_log_lines", "Lines that could not be logged.", registry=registry
        )
        self.refused = Gauge(
            "budwood_model_refused", "1 while the model file is not in use.", registry=registry
        )
