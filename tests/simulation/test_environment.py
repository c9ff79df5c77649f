import numpy as np
import pytest
from small_bots import GUIDE, compile_text

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

NAME = "budwood.runtime.simulation.environment:budwood/Dialogue-v0"


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker(restaurant):
    check_env(gymnasium.make(NAME, bot=restaurant / "v3.dm").unwrapped)


def test_masks_follow_the_guards_and_a_good_policy_is_rewarded(tmp_path):
    text = (
        GUIDE + "if user request(slot) then inform(slot)\nif user confirm(slot) then inform(slot)"
    )
    env = gymnasium.make(NAME, bot=compile_text(tmp_path, text), error_rate=0)
    names, totals = env.unwrapped.action_names, []
    for seed in range(50):
        (_, info), done, total = env.reset(seed=seed), False, 0
        while not done:
            allowed = {names[at] for at in np.flatnonzero(info["action_mask"])}
            (action,) = allowed & {"offer", "nomatch"}
            _, reward, done, truncated, info = env.step(names.index(action))
            total += reward
            assert not truncated
        assert info["is_success"] == (total > 0)
        totals.append(total)
    assert np.mean(totals) > 10


def test_a_finished_dialogue_needs_a_reset(tmp_path):
    env = gymnasium.make(NAME, bot=compile_text(tmp_path, GUIDE)).unwrapped
    env.reset(seed=0)
    with pytest.raises(gymnasium.error.InvalidAction):
        env.step(-1)
    assert env.step(env.action_names.index("bye"))[2]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
