"""The Bradley-Terry model: how two clips' returns explain a judge's choice between them.

Christiano and others (2017) put a learned reward inside it.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from rlkit.core.guards import single_number

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]
LABEL_NOISE = 0.1  # the assumed probability that a click is a mistake, however clear the choice was


def preference_probability(return_a: Tensor, return_b: Tensor) -> Tensor:
    """The probability that a judge picks clip A: the sigmoid of A's margin over B.

    Both returns have one shape, such as [pairs] or [members, pairs], and so has the result.
    """
    _same_shape(return_a=return_a, return_b=return_b)
    return torch.sigmoid(return_a - return_b)


def bradley_terry_loss(return_a: Tensor, return_b: Tensor, p_a: Tensor) -> Tensor:
    """How badly the returns predict the judge's answers: the mean cross-entropy, a single number.

    All three have shape [pairs]. `p_a` is 1 for "A is better", 0 for "B is" and 0.5 for "equal".
    """
    _same_shape(return_a=return_a, return_b=return_b, p_a=p_a)
    margin = return_a - return_b
    # log(sigmoid(margin)) in two steps would round a tiny probability to 0, and the gradient would
    # be lost on just the pairs that the model has most wrong.
    return -(p_a * F.logsigmoid(margin) + (1 - p_a) * F.logsigmoid(-margin)).mean()


def sigmoid(margin: np.ndarray) -> np.ndarray:
    """The same probability in NumPy: 1 / (1 + exp(-margin)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(margin / 2)


def label_posterior(p_a: np.ndarray, margin: np.ndarray, noise: float = LABEL_NOISE) -> np.ndarray:
    """The probability that the judge meant A, by Bayes' rule from the answer and the margin.

    Fitting this in place of `p_a` lets many labels outvote one mistake on a very clear pair, which
    would otherwise flatten the whole reward. An "equal" is taken at its word.
    """
    evidence = np.sign(p_a - 0.5) * np.log((1 - noise) / noise)
    return 0.5 + np.abs(p_a - 0.5) * np.tanh((margin + evidence) / 2)


def label_weights(n: int, members: int, seed: int) -> np.ndarray:
    """How much each member counts each label, [members, n]: a smooth form of the bootstrap.

    A label keeps its weights as more labels arrive.
    """
    return np.random.default_rng([seed, 1]).exponential(size=(n, members)).T


def check_loss(loss: Tensor) -> Tensor:
    """What a Bradley-Terry loss returned, if it can be learned from."""
    if not single_number("The loss", loss, "the returns").isfinite():
        raise ValueError(
            "The loss must return a single finite number. Use logsigmoid, not log(sigmoid)."
        )
    return loss


def _same_shape(**tensors: Tensor) -> None:
    shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    if len(set(shapes.values())) > 1:
        found = ", ".join(f"{name} is {shape}" for name, shape in shapes.items())
        raise ValueError(f"Each pair needs one entry in each, so the shapes must match: {found}.")
