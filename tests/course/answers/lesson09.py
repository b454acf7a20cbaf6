import numpy as np
import torch

from rlkit.envs.cartpole import THETA_LIMIT, fallen


def make_rollout(freeze="before", axis=1, keep_start=True, ask_twice=False, stale=False):
    def rollout(model, policy, starts, steps):
        states, actions = [starts], []
        for _ in range(steps):
            state = states[-1]
            action = policy(starts if stale else state)
            moved = model(state, policy(state) if ask_twice else action)
            down = {
                "before": fallen(state),
                "after": fallen(moved),
                "never": np.zeros(len(state), bool),
                "all": np.full(len(state), fallen(state).any()),
            }[freeze]
            states.append(np.where(down[:, None], state, moved))
            actions.append(action)
        return np.stack(states[0 if keep_start else 1 :], axis), np.stack(actions, axis)

    return rollout


def rollout(model, policy, starts, steps):
    obs, action = np.zeros((len(starts), steps + 1, 4)), np.zeros((len(starts), steps))
    obs[:, 0] = starts
    for t in range(steps):
        action[:, t] = chosen = policy(obs[:, t])
        obs[:, t + 1] = model(obs[:, t], chosen)
        down = fallen(obs[:, t])
        obs[down, t + 1] = obs[down, t]
    return obs, action


def make_judge(sign=1, falls=True, distance=np.abs, frames=slice(None), limit=THETA_LIMIT, tie=0.5):
    def judge(a, b, target):
        def total(clip):
            score = 1 - 0.1 * abs(clip[:, 2]) / limit - 0.25 * distance(clip[:, 0] - target)
            return np.where(fallen(clip) & falls, 0, score)[frames].sum()

        return tie if total(a) == total(b) else int(sign * total(a) > sign * total(b))

    return judge


RIGHT = [
    ("rollout", rollout),
    ("reinforce_loss", lambda p, a: -torch.einsum("nt,nt->", p, a) / len(p)),
    ("side_judge", make_judge()),
]
WRONG = [
    ("rollout", make_rollout(freeze="never"), "keeps moving"),
    ("rollout", make_rollout(freeze="after"), "fallen state itself is missing"),
    ("rollout", make_rollout(freeze="all"), "each row on its own"),
    ("rollout", make_rollout(axis=0), "Time is your first axis"),
    ("rollout", make_rollout(keep_start=False), "the start, then one for each step"),
    ("rollout", make_rollout(ask_twice=True), "once a step"),
    ("rollout", make_rollout(stale=True), "newest state"),
    ("reinforce_loss", lambda p, a: (p * a).sum(1).mean(), "sign"),
    ("reinforce_loss", lambda p, a: -(p * a).mean(), "averaged over steps"),
    ("reinforce_loss", lambda p, a: -(p * a).sum(), "summed over rollouts"),
    ("reinforce_loss", lambda p, a: -(p * a).sum(0).mean(), "swapped"),
    ("reinforce_loss", lambda p, a: -p.sum(1).mean(), "advantage is missing"),
    ("reinforce_loss", lambda p, a: -(p * a).sum(1), "each rollout"),
    ("reinforce_loss", lambda p, a: -(p.detach() * a).sum(1).mean(), "No gradient"),
    ("side_judge", make_judge(sign=-1), "1 if it is a"),
    ("side_judge", make_judge(falls=False), "fallen frame scores 0"),
    ("side_judge", make_judge(distance=np.negative), "absolute distance"),
    ("side_judge", make_judge(distance=np.positive), "absolute distance"),
    ("side_judge", make_judge(frames=slice(-1, None)), "only the last"),
    ("side_judge", make_judge(limit=1), "THETA_LIMIT"),
    ("side_judge", make_judge(tie=0), "tie is 0.5"),
]
