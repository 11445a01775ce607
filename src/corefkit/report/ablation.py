"""The plots of an ablation and of a learning curve."""

from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from corefkit.files import atomic_file
from corefkit.report.tables import check_suffix

__all__ = ["plot_ablation", "plot_learning_curve"]

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_CLEAR, _UNCLEAR = "#0072b2", "#767676"


def plot_ablation(table: pd.DataFrame, out: str | PathLike[str] | None = None) -> Figure:
    """Draw each row's change in CoNLL F1 with its interval. `out` is a PNG, SVG or PDF file."""
    rows = table[table["name"] != "full"].reset_index(drop=True)
    full = table["conll"].iloc[0] - table["delta"].iloc[0]
    figure = Figure(figsize=(7.5, 1.6 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    clear = (rows["delta_low"] > 0) | (rows["delta_high"] < 0)
    for chosen, colour, face, label in (
        (rows[clear], _CLEAR, _CLEAR, "95% interval excludes 0"),
        (rows[~clear], _UNCLEAR, "white", "95% interval includes 0"),
    ):
        axes.hlines(chosen.index, chosen["delta_low"], chosen["delta_high"], color=colour)
        axes.plot(chosen["delta"], chosen.index, "o", color=colour, mfc=face, label=label)
    axes.axvline(0, color="black", linewidth=0.8, zorder=1)
    axes.set_yticks(rows.index, rows["name"], parse_math=False)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Change in CoNLL F1 from the full model")
    scale = axes.secondary_xaxis("top", functions=(lambda x: x + full, lambda x: x - full))
    scale.set_xlabel(f"CoNLL F1 (full model: {full:.1f})")
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return saved(figure, out)


def plot_learning_curve(table: pd.DataFrame, out: str | PathLike[str] | None = None) -> Figure:
    """Draw CoNLL F1 against the number of training documents. `out` is a PNG, SVG or PDF file."""
    rows = table.sort_values("documents")
    sizes, conll = rows["documents"], rows["conll"]
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    bounds = rows["conll_low"], rows["conll_high"]
    axes.fill_between(sizes, *bounds, color=_CLEAR, alpha=0.15, linewidth=0, label="95% interval")
    axes.plot(sizes, conll, "o-", color=_CLEAR)
    if "conll_sd" in rows:
        label = "Standard deviation of the runs"
        axes.errorbar(
            sizes, conll, rows["conll_sd"], fmt="none", color=_CLEAR, capsize=3, label=label
        )
    axes.set(xscale="log", xlabel="Training documents", ylabel="CoNLL F1")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return saved(figure, out)


def saved(figure: Figure, out: str | PathLike[str] | None) -> Figure:
    if out is not None:
        suffix = check_suffix(out, PLOT_SUFFIXES)
        with atomic_file(Path(out)) as draft:
            figure.savefig(draft, format=suffix[1:], dpi=120)
    return figure
