import numpy as np

from rlkit.preferences.classroom.agreement import judge_agreement, majority_vote


def picked(votes):
    return (votes == 0) | (votes == 1)


def by_counting(votes):
    counts = [(list(column).count(1), list(column).count(0)) for column in votes.T]
    return np.array([1 if ones > zeros else 0 if zeros > ones else 0.5 for ones, zeros in counts])


def by_zipping(first, second):
    same = [x == y for x, y in zip(first, second, strict=True) if {x, y} <= {0, 1}]
    return sum(same) / len(same) if same else float("nan")


def by_masking(votes):
    rows = np.arange(len(votes))
    return np.array([by_zipping(votes[j], by_counting(votes[rows != j])) for j in rows])


def by_means(reward, a, b):
    a, b = reward(a).mean(-1), reward(b).mean(-1)
    return np.where(a == b, 0.5, a > b)


RIGHT = [
    ("majority_vote", by_counting),
    ("majority_vote", lambda v: (np.sign(np.nansum(v - 0.5, axis=0)) + 1) / 2),
    ("judge_agreement", by_zipping),
    ("judge_agreement", lambda x, y: np.mean((x == y)[picked(x) & picked(y)])),
    ("agreement_with_rest", by_masking),
    ("reward_votes", by_means),
]
WRONG = [
    ("majority_vote", lambda v: np.nanmean(v, axis=0), "mean answer"),
    ("majority_vote", lambda v: np.round(np.nanmean(v, axis=0)), "draw went to the second"),
    ("majority_vote", lambda v: by_counting(v.T), "axis=0"),
    ("majority_vote", lambda v: by_counting(np.nan_to_num(v)), "missing answer"),
    ("majority_vote", lambda v: (1 + np.sign(v.mean(0) - 0.5)) / 2, "missing answer"),
    ("majority_vote", lambda v: (1 + np.sign((v == 1).mean(0) - 0.5)) / 2, "half the class"),
    ("judge_agreement", lambda x, y: np.mean(x == y), "all the pairs"),
    ("judge_agreement", lambda x, y: np.mean((x == y)[(x != 0.5) & (y != 0.5)]), "NaN"),
    ("judge_agreement", lambda x, y: np.mean((x == y)[np.isfinite(x * y)]), "equal"),
    ("judge_agreement", lambda x, y: np.mean((x == y)[picked(x)]), "both judges"),
    ("judge_agreement", lambda x, y: np.nan_to_num(by_zipping(x, y)), "return np.nan"),
    (
        "agreement_with_rest",
        lambda v: np.array([judge_agreement(own, majority_vote(v)) for own in v]),
        "own vote",
    ),
    ("agreement_with_rest", lambda v: by_masking(v.T), "A judge is a row"),
    (
        "agreement_with_rest",
        lambda v: np.array([np.mean(v[j] == by_counting(np.delete(v, j, 0))) for j in range(4)]),
        "Draws and gaps",
    ),
    ("reward_votes", lambda r, a, b: by_means(r, b, a), "wrong way round"),
    ("reward_votes", lambda r, a, b: r(a).sum(1) > r(b).sum(1), "0.5"),
    ("reward_votes", lambda r, a, b: by_means(r, a[:, -1:], b[:, -1:]), "last frames"),
    ("reward_votes", lambda r, a, b: r(a).sum(1) - r(b).sum(1), "lead"),
]
