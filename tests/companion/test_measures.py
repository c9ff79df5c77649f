import math

import numpy as np
import pytest

from budwood.runtime.evaluation import curves

TIMES = np.arange(0, 6001, 250)


def test_the_window_grows_and_then_moves():
    assert curves.moving_success([1, 0, 0, 1, 1], 2).tolist() == [1, 0.5, 0, 0.5, 1]


def test_the_worst_window_is_a_full_one():
    outcomes = [0] * 5 + [1] * 300 + [0] * 50 + [1] * 300
    assert curves.worst_window(outcomes) == pytest.approx(0.8)
    assert curves.worst_window(outcomes[:249]) is None


def test_final_success_is_of_the_last_quarter():
    assert curves.final_success([0] * 6 + [1, 0]) == 0.5
    assert curves.final_success([True]) == 1


def test_the_risk_index_is_the_area_below_the_threshold():
    assert curves.risk_index([0] * 100, 0.65) == pytest.approx(65)
    assert curves.risk_index([1] * 100, 0.65) == 0
    # The moving success is 0, 0, 0, 0, 1/4, 1/2, 3/4, 1.
    assert curves.risk_index([0] * 4 + [1] * 4, 0.5, window=4) == pytest.approx(2.25)


def test_the_safety_loss_has_a_longer_memory():
    outcomes = [1] * 1000 + [0] * 1000
    assert curves.safety_loss(outcomes, 0.5) == pytest.approx(sum(range(501)) / 1000)


def test_a_teacher_has_no_net_loss_against_itself():
    teacher = [0] * 30 + [1] * 70
    assert curves.safety_loss(teacher, 0.7) > 0
    assert curves.net_safety_loss(teacher, teacher) == 0
    assert curves.net_safety_loss([1] * 100, teacher) == 0
    assert curves.net_safety_loss([0] * 100, [0, 1] * 50) > 45


def test_the_efficiency_loss_weighs_each_dialogue_by_its_number():
    assert curves.efficiency_loss([0] * 100, 0.75) == pytest.approx(0.75 * 5050)


@pytest.mark.parametrize(("a", "b", "c"), [(0.8, 0.7, 1500), (0.72, 0.3, 400), (0.9, 0.9, 4000)])
def test_the_hitting_time_of_a_known_curve(a, b, c):
    success = a - b * np.exp(-((TIMES / c) ** 2))
    exact = c * math.sqrt(math.log(b / (a - 0.7)))
    assert curves.hitting_time(TIMES, success, 0.7) == pytest.approx(exact, rel=0.01)
    assert curves.first_crossing(TIMES, success, 0.7) == 250 * math.ceil(exact / 250)


def test_a_lucky_test_is_a_crossing_but_not_a_hit():
    success = 0.6 - 0.5 * np.exp(-((TIMES / 500) ** 2))
    success[10] = 0.71
    assert curves.hitting_time(TIMES, success, 0.7) is None
    assert curves.first_crossing(TIMES, success, 0.7) == 2500


def test_a_curve_that_starts_above_the_target_hits_at_once():
    assert curves.hitting_time(TIMES, np.full(len(TIMES), 0.9), 0.7) == 0
    assert curves.first_crossing(TIMES, np.full(len(TIMES), 0.5), 0.7) is None
