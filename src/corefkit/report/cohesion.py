"""The plot of TextTiling's cohesion and depth."""

from os import PathLike

from matplotlib.figure import Figure

from corefkit.report.ablation import saved
from corefkit.topics import Segmentation

__all__ = ["plot_cohesion"]

_CURVE, _BOUNDARY, _THRESHOLD = "#0072b2", "#d55e00", "#555555"


def plot_cohesion(result: Segmentation, out: str | PathLike[str] | None = None) -> Figure:
    """Draw cohesion above and valley depth below. `out` is a PNG, SVG or PDF file to save it in."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    cohesion, depth = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    cohesion.plot(result.gaps, result.cohesion, color=_CURVE)
    cohesion.set(ylabel="Cohesion (cosine)", xlim=(0, max(len(result.text), 1)))
    valleys = result.depth > 0
    depth.vlines(result.gaps[valleys], 0, result.depth[valleys], color=_CURVE)
    depth.plot(result.gaps[valleys], result.depth[valleys], "o", color=_CURVE, label="Valley")
    depth.axhline(result.threshold, color=_THRESHOLD, linestyle=":", label="Cutoff")
    depth.set(ylabel="Depth", xlabel="Character offset")
    for axes, label in ((cohesion, "Topic boundary"), (depth, None)):
        axes.vlines(
            result.boundaries,
            0,
            1,
            transform=axes.get_xaxis_transform(),
            color=_BOUNDARY,
            linestyle="--",
            linewidth=1,
            label=label,
        )
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return saved(figure, out)
