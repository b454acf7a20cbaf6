"""The Bradley-Terry model: how two clips' returns explain a judge's choice between them.

Christiano and others (2017) put a learned reward inside it.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


def preference_probability(return_a: Tensor, return_b: Tensor) -> Tensor:
    """The chance that a judge picks clip A: the sigmoid of A's lead over B.

    Both returns have one shape, such as [pairs] or [members, pairs], and so has the result.
    """
    _same_shape(return_a=return_a, return_b=return_b)
    return torch.sigmoid(return_a - return_b)


def bradley_terry_loss(return_a: Tensor, return_b: Tensor, p_a: Tensor) -> Tensor:
    """How badly the returns predict the judge's answers: the mean cross-entropy, a single number.

    All three have shape [pairs]. `p_a` is 1 for "A is better", 0 for "B is" and 0.5 for "equal".
    """
    _same_shape(return_a=return_a, return_b=return_b, p_a=p_a)
    lead = return_a - return_b
    # log(sigmoid(lead)) in two steps would round a tiny chance to 0, and the gradient would be
    # lost on just the pairs that the model has most wrong.
    return -(p_a * F.logsigmoid(lead) + (1 - p_a) * F.logsigmoid(-lead)).mean()


def sigmoid(lead: np.ndarray) -> np.ndarray:
    """The same chance in NumPy: 1 / (1 + exp(-lead)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(lead / 2)


def _same_shape(**tensors: Tensor) -> None:
    shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    if len(set(shapes.values())) > 1:
        found = ", ".join(f"{name} is {shape}" for name, shape in shapes.items())
        raise ValueError(f"Each pair needs one entry in each, so the shapes must match: {found}.")
