"""Mean errors with their intervals. Neighbouring frames are nearly copies, so the unit of evidence is the person."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

UNITS = ("cm", "deg")


def summarise(errors: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A row for each group: its means over frames, their 95% intervals, its coverage and its size.

    `errors` has `person`, `error_cm`, `error_deg` and `predicted`. A unit that no frame has is left out.
    """
    keys, groups = list(keys), errors.groupby(list(keys), observed=True)
    people = errors.groupby([*keys, "person"], observed=True)
    columns = {}
    for unit in UNITS:
        own = people[f"error_{unit}"].agg(["sum", "count"])
        if own["count"].any():
            columns[f"mean_error_{unit}"] = mean = groups[f"error_{unit}"].mean()
            margin = _margin(own[own["count"] > 0], keys)
            columns |= {f"low_95_{unit}": (mean - margin).clip(lower=0), f"high_95_{unit}": mean + margin}
    columns |= {
        "coverage": groups["predicted"].mean(),
        "participants": people["predicted"].any().groupby(keys, observed=True).sum(),
        "frames": groups["predicted"].sum(),
    }
    return pd.DataFrame(columns)


def _margin(people: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Student's t times the jackknife's standard error, leaving out one person at a time. NaN for one person."""
    others = people.groupby(keys, observed=True).transform("sum") - people
    without = (others["sum"] / others["count"]).groupby(keys, observed=True)
    freedom = without.size() - 1
    return stdtrit(freedom, 0.975) * np.sqrt(freedom * without.var(ddof=0))
