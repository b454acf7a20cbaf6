"""Features of a step that need no knowledge of the task. Each kind can say one simple thing."""

from collections.abc import Iterable, Sequence

import numpy as np
from gymnasium.spaces import Discrete

from rlkit.core.scaling import Scaler
from rlkit.preferences.comparisons import Clip
from rlkit.preferences.rewards.inputs import Inputs, Steps

# The kinds, and how large a weight of each is expected to be.
QUADRATIC = {
    "obs": 1.15,  # more of this is better
    "square": 1.0,  # keep this near some value
    "product": 0.2,  # this is good only when that is so
    "action": 0.25,
    "effort": 0.5,  # the action's square
    "ended": 4.0,  # each step for which a clip goes on after its episode's end
}
GENERAL = QUADRATIC | {
    "distance": 0.5,  # from zero, which often means upright, at rest or on target
    "bump": 0.15,  # be near here. Two of them make two separate peaks
    "progress": 0.5,  # the change in distance, for a judge who looks at where a clip gets to
    "ending": 3.0,  # once, at an episode's last step
    "ending at": 0.75,  # and the distances there, since a landing is no crash
}
# A wider observation gets no features of this kind, because clicks could not sort out so many.
WIDEST = {"product": 16, "distance": 32, "bump": 32, "progress": 32, "ending at": 32}
BUMPS = np.linspace(-1.5, 1.5, 5, dtype=np.float32)  # their centres, in standard deviations
SAMPLE = 2000  # steps, which are enough to find a feature's size


class StepFeatures:
    """Call it on `Steps` for their features [S, F], scaled to suit the steps of `clips`.

    An average step gets 0 for every feature. `kind` [F] says which of `kinds` each one is.
    """

    def __init__(self, inputs: Inputs, kinds: Iterable[str], clips: Sequence[Clip]) -> None:
        unused = {kind for kind, widest in WIDEST.items() if widest < inputs.D}
        if isinstance(inputs.space, Discrete):  # a weight for each state says all that there is
            unused |= {"square", *WIDEST}
        self.kinds = [kind for kind in kinds if kind not in unused]

        if clips:
            steps, lengths = inputs.of_clips(clips)
            steps, self.clip_steps = steps.select(~steps.ended), float(lengths.mean())
        else:
            obs, action = np.zeros((1, inputs.D)), np.zeros((1, inputs.K))
            steps, self.clip_steps = Steps.ongoing(obs, action, obs), 1.0
        self.scale_obs = Scaler(steps.next_obs.astype(float))
        self.scale_action = Scaler(steps.action.astype(float))

        sample = steps.select(slice(None, None, len(steps.obs) // SAMPLE + 1))
        curves = self._curves(*self._standardised(sample), sample.next_obs)
        self.scalers = {kind: Scaler(values) for kind, values in curves.items()}
        terms = self._terms(sample)
        self.kind = np.repeat(range(len(self.kinds)), [terms[k].shape[1] for k in self.kinds])

    def __call__(self, steps: Steps) -> np.ndarray:
        terms = self._terms(steps)
        features = np.concatenate([terms[kind] for kind in self.kinds], axis=1, dtype=np.float32)
        features[steps.ended] = (np.array(self.kinds) == "ended")[self.kind]  # and nothing else
        return features

    def _terms(self, steps: Steps) -> dict[str, np.ndarray]:
        """A block of columns [S, ...] for each kind."""
        x, action = self._standardised(steps)
        terms = {"obs": x, "action": action, "ended": steps.ended[:, None]}
        for kind, values in self._curves(x, action, steps.next_obs).items():
            terms[kind] = self.scalers[kind](values)

        # A score is a mean over a clip, so what happens only once is scaled up by its length.
        terms["ending"] = self.clip_steps * steps.ending[:, None]
        if "distance" in terms:
            before = self.scalers["distance"](self._distance(steps.obs))
            # An episode's last frame may show only a wreck. The one before shows how it came about.
            change = (terms["distance"] - before) * ~steps.ending[:, None]
            terms["progress"] = self.clip_steps * change
            terms["ending at"] = terms["ending"] * before
        return terms

    def _standardised(self, steps: Steps) -> tuple[np.ndarray, np.ndarray]:
        # Clipped, or a square would promise ever more reward in places that no judge has seen.
        x = self.scale_obs(steps.next_obs).clip(-4, 4)
        action = self.scale_action(steps.action).clip(-4, 4)
        return x.astype(np.float32), action.astype(np.float32)

    def _curves(self, x: np.ndarray, action: np.ndarray, obs: np.ndarray) -> dict[str, np.ndarray]:
        """The kinds that are not straight lines, before they are scaled."""
        curves = {"square": x**2, "effort": action**2}
        if "product" in self.kinds:
            first, second = np.tril_indices(x.shape[1], -1)
            curves["product"] = x[:, first] * x[:, second]
        if "bump" in self.kinds:
            curves["bump"] = np.exp(-2 * (x[..., None] - BUMPS) ** 2).reshape(len(x), -1)
        if {"distance", "progress", "ending at"} & {*self.kinds}:
            curves["distance"] = self._distance(obs)
        return curves

    def _distance(self, obs: np.ndarray) -> np.ndarray:
        far = np.abs(self.scale_obs.mean) / self.scale_obs.scale + 4
        return np.minimum(np.abs(obs) / self.scale_obs.scale, far).astype(np.float32)
