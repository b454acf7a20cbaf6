import numpy as np
import torch
from torch.nn import functional as F


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def logs(a, b, p):
    return p * F.logsigmoid(a - b) + (1 - p) * F.logsigmoid(b - a)


def in_two_steps(a, b, p, floor):
    chance = torch.sigmoid(a - b)
    return -(p * torch.log(chance + floor) + (1 - p) * torch.log(1 - chance + floor)).mean()


RIGHT = [
    ("preference_probability", lambda a, b: torch.stack([a, b]).softmax(dim=0)[0]),
    ("preference_probability", lambda a, b: 1 / (1 + torch.exp(b - a))),
    ("noisy_judge", lambda a, b, t, rng: rng.binomial(1, sigmoid((a - b) / t))),
    ("noisy_judge", lambda a, b, t, rng: rng.random(len(a)) > sigmoid((b - a) / t)),
    ("bradley_terry_loss", lambda a, b, p: F.binary_cross_entropy_with_logits(a - b, p)),
    ("bradley_terry_loss", lambda a, b, p: (F.softplus(a - b) - p * (a - b)).mean()),
    ("ensemble_disagreement", lambda a, b: torch.sigmoid(b - a).var(0, correction=0).sqrt()),
]
WRONG = [
    (
        "bradley_terry_loss",
        lambda a, b, p: -((2 * p - 1) * F.logsigmoid(a - b) + 1 - p).mean(),
        "not 1 - logsigmoid",
    ),
    ("preference_probability", lambda a, b: torch.sigmoid(b - a), "chance that B wins"),
    ("preference_probability", lambda a, b: a / (a + b), "share of the returns"),
    ("preference_probability", lambda a, b: a - b, "through the sigmoid"),
    ("preference_probability", lambda a, b: a.exp() / (a.exp() + b.exp()), "overflows"),
    ("noisy_judge", lambda a, b, t, rng: sigmoid((a - b) / t), "1 or 0"),
    ("noisy_judge", lambda a, b, t, rng: rng.random() < sigmoid((a - b) / t), "once for each pair"),
    ("noisy_judge", lambda a, b, t, rng: rng.random(len(a)) > sigmoid((a - b) / t), "worse clip"),
    ("noisy_judge", lambda a, b, t, rng: rng.binomial(1, sigmoid(a - b)), "not used"),
    ("noisy_judge", lambda a, b, t, rng: rng.binomial(1, sigmoid((a - b) * t)), "multiplied"),
    ("noisy_judge", lambda a, b, t, rng: np.random.binomial(1, sigmoid((a - b) / t)), "same seed"),
    ("bradley_terry_loss", lambda a, b, p: -logs(a, b, p).sum(), "sum over pairs"),
    ("bradley_terry_loss", lambda a, b, p: logs(a, b, p).mean(), "minus sign"),
    ("bradley_terry_loss", lambda a, b, p: -logs(b, a, p).mean(), "swapped"),
    ("bradley_terry_loss", lambda a, b, p: -(p * F.logsigmoid(a - b)).mean(), "term for B"),
    ("bradley_terry_loss", lambda a, b, p: -logs(a, b, p.round()).mean(), "tie"),
    ("bradley_terry_loss", lambda a, b, p: in_two_steps(a, b, p, 0), "confidently wrong"),
    ("bradley_terry_loss", lambda a, b, p: in_two_steps(a, b, p, 1e-8), "confidently wrong"),
    ("bradley_terry_loss", lambda a, b, p: -logs(a, b, p).mean().detach(), "No gradient"),
    ("ensemble_disagreement", lambda a, b: torch.sigmoid(a - b).std(1, correction=0), "over pairs"),
    ("ensemble_disagreement", lambda a, b: (a - b).std(0, correction=0), "spread of the leads"),
    ("ensemble_disagreement", lambda a, b: torch.sigmoid(a - b).var(0, correction=0), "variance"),
    ("ensemble_disagreement", lambda a, b: torch.sigmoid(a - b).std(0), "correction=0"),
]
