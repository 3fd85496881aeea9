"""The gaze report's plots: the error by person, and over the screen."""

import numpy as np
import pandas as pd
from matplotlib import colormaps

from gazehatch.baselines.report import BaselineReport

MAP_CELLS = (5, 9)
"""Along the screen's short and long side, as many as HiFiGaze's paths."""


def plot_participants(report: BaselineReport, errors: pd.DataFrame) -> None:
    means = errors.groupby(["method", "participant"], observed=True)[["error_cm", "z"]].mean().reset_index()
    # With one method, every person's mean z is 0.
    measures = {"error_cm": "Error (cm)"} | ({"z": "z within participant"} if means["method"].nunique() > 1 else {})
    panels = report.plot("Spread over participants", "One dot is one person's mean.", columns=len(measures))
    for axes, (column, name) in zip(panels, measures.items(), strict=True):
        axes.scatter(means[column], means["method"].astype(str), alpha=0.6)
        axes.set(xlabel=name, ylim=(means["method"].nunique() - 0.5, -0.5))
    panels[0].set_xlim(left=0)


def plot_maps(report: BaselineReport, errors: pd.DataFrame) -> None:
    errors = errors.dropna(subset=["down", "across"])
    if errors.empty:
        return
    aspect = errors["aspect"].median()
    cells = MAP_CELLS[::-1] if aspect > 1 else MAP_CELLS
    maps = {}
    for method, own in errors.groupby("method", observed=True):
        positions = own[["down", "across"]].clip(0, 1).to_numpy()
        totals, counts = (np.histogramdd(positions, cells, [(0, 1)] * 2, weights=w)[0] for w in (own["error_cm"], None))
        maps[method] = totals / np.where(counts, counts, np.nan)
    columns = min(len(maps), 4)
    note = "Mean error by the target's place, as the participant sees the screen. Grey cells had no target."
    panels = report.plot("Error over the screen", note, columns=columns, rows=-(-len(maps) // columns))
    colours = colormaps["viridis"].with_extremes(bad="0.9")
    for axes, (method, error_cm) in zip(panels, maps.items(), strict=False):
        shown = axes.imshow(error_cm, colours, vmin=0, vmax=np.nanmax(list(maps.values())), extent=(0, 1, aspect, 0))
        axes.set(title=method, xticks=[], yticks=[])
    for spare in panels[len(maps) :]:
        spare.set_axis_off()
    panels[0].figure.colorbar(shown, ax=panels, label="Error (cm)")
