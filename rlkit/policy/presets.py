"""Settings that are known to work: on one task each, or on any with long episodes."""

from rlkit.core.environments import EnvSource, time_limit
from rlkit.policy.config import PPOConfig

LONG = 500  # steps. Where an episode may last longer, an action can pay off much later
FAR_SIGHTED = PPOConfig(
    gamma=0.997,
    lam=0.98,
    activation="tanh",
    n_envs=8,  # few and long rollouts, so that an advantage can see that far
    rollout_steps=256,
    epochs=4,
    minibatch_size=256,
    learning_rate=0.002,
    max_steps=300_000,
    validate_every=20_000,
    validation_episodes=4,
    confirm_episodes=20,
)

KART = PPOConfig(
    gamma=0.97,
    learning_rate=0.007,
    decay_steps=100_000,
    max_steps=200_000,
    validate_every=6_000,
    validation_episodes=128,
    solved_return=232,  # the rule gets 246, and a lap 10% slower than its lap gets 224
)
PPO_PRESETS = {
    "CartPole-v1": PPOConfig(
        decay_steps=50_000,
        validate_every=4_000,
        validation_episodes=64,
        solved_return=497,  # well past the task's 475, so that a lucky test is not enough
    ),
    "Pendulum-v1": PPOConfig(
        gamma=0.95,
        learning_rate=0.01,
        decay_steps=24_000,  # at the full learning rate, a good policy soon unlearns
        max_steps=22_000,
        validate_every=0,  # returns vary so much that a sound test costs as much as the training
    ),
    "rlkit/Kart-v0": KART,
    "rlkit/KartDiscrete-v0": KART,
    "LunarLander-v3": PPOConfig(
        gamma=0.995,
        lam=0.95,
        n_envs=32,
        rollout_steps=128,
        learning_rate=0.002,
        entropy_bonus=0.005,
        decay_steps=1_000_000,
        max_steps=1_000_000,
        validate_every=20_000,
        validation_episodes=8,
        validation_limit=600,
        solved_return=230,  # the task asks for 200
        confirm_episodes=64,
    ),
}


def has_long_episodes(env: EnvSource) -> bool:
    return (time_limit(env) or 0) > LONG


def usual_config(env: EnvSource) -> PPOConfig:
    """The settings for a task that has no preset."""
    return FAR_SIGHTED if has_long_episodes(env) else PPOConfig()
