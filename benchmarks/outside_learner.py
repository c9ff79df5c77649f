"""A stock learner, with its default settings, in the Gymnasium environment.

pip install sb3-contrib
python -m benchmarks.outside_learner
"""

from pathlib import Path

import gymnasium
from sb3_contrib import MaskablePPO

BOT = Path(__file__).parents[1] / "examples" / "restaurant" / "v2.dm"


def success(learner: MaskablePPO, env: gymnasium.Env, dialogues: int = 300) -> float:
    successes = 0
    for seed in range(dialogues):
        (features, info), done = env.reset(seed=seed + 1), False
        while not done:
            action, _ = learner.predict(
                features, action_masks=info["action_mask"], deterministic=True
            )
            features, _, done, _, info = env.step(action)
        successes += info["is_success"]
    return successes / dialogues


def main() -> None:
    train, test = (
        gymnasium.make("budwood.runtime.simulation.environment:budwood/Dialogue-v0", bot=BOT)
        for _ in range(2)
    )
    learner = MaskablePPO("MlpPolicy", train, seed=0, device="cpu")
    print(f"untrained: success {success(learner, test):.2f}")
    learner.learn(20_000)
    print(f"after {learner.num_timesteps:,} steps: success {success(learner, test):.2f}")


if __name__ == "__main__":
    main()
