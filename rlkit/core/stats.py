"""Summaries of results over seeds, with intervals that come from the results themselves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlkit.core.validate import finite_array


def iqm(values: Any, axis: int = -1) -> Any:
    """The interquartile mean: the mean after dropping the lowest and the highest quarter."""
    ordered = np.sort(np.moveaxis(np.asarray(values, float), axis, -1))
    n = ordered.shape[-1]
    middle = ordered[..., n // 4 : n - n // 4].mean(axis=-1)
    return np.where(np.isnan(ordered).any(axis=-1), np.nan, middle)[()]  # NaN sorts as the highest


def interval(
    values: Any, statistic: Callable[..., Any] = iqm, seed: int = 0, resamples: int = 2000
) -> tuple[float, float]:
    """A 95% percentile bootstrap interval for `statistic`. One value has none: it gives NaNs."""
    values = finite_array("values", values, (None,), float)
    if len(values) < 2:
        return np.nan, np.nan
    redrawn = np.random.default_rng(seed).choice(values, (resamples, len(values)))
    low, high = np.percentile(statistic(redrawn, axis=-1), [2.5, 97.5])
    return float(low), float(high)


def summarize(
    results: pd.DataFrame,
    value: str,
    by: str | Sequence[str] = (),
    statistic: Callable[..., Any] = iqm,
) -> pd.DataFrame:
    """For each group of runs: `statistic` of the column `value`, its interval, and the run count.

    Failed runs have no value. They are left out, which shows in `runs`.
    """
    keys = [by] if isinstance(by, str) else list(by)

    def summary(runs: pd.DataFrame) -> dict[str, Any]:
        if "seed" in runs and runs["seed"].duplicated().any():
            raise ValueError(
                f"Grouped by {keys}, a seed has several rows, which would count as separate runs "
                "and narrow the interval. Add the column that they differ in to `by`."
            )
        values = runs[value].dropna().to_numpy(float)
        low, high = interval(values, statistic)
        centre = statistic(values) if len(values) else np.nan
        return {statistic.__name__: centre, "low": low, "high": high, "runs": len(values)}

    if not keys:
        return pd.DataFrame([summary(results)], index=[value])
    groups = results.groupby(keys, sort=False, dropna=False)
    rows = [dict(zip(keys, key, strict=True)) | summary(runs) for key, runs in groups]
    return pd.DataFrame(rows).set_index(keys)
