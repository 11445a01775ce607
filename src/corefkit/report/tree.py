"""The picture of a mention-pair model's decision tree."""

from collections.abc import Iterator
from itertools import count
from os import PathLike

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from corefkit.errors import CorefkitError
from corefkit.learners.tree import Branch
from corefkit.report.ablation import saved
from corefkit.systems import Soon, System

__all__ = ["plot_tree"]

# The axes count in inches, so that a box has room for its text whatever the size of the tree.
_ROW, _LETTER, _GAP = 0.3, 0.067, 0.12
_QUESTION, _LINK, _NO_LINK, _LINE = "#ffffff", "#cfe6f5", "#ededed", "#767676"


def plot_tree(system: System, out: str | PathLike[str] | None = None) -> Figure:
    """Draw the tree, or one for each kind of anaphor. `out` is a PNG, SVG or PDF file."""
    if not (trees := system.trees() if isinstance(system, Soon) else {}):
        raise CorefkitError("This model is no decision tree. Train one with --classifier tree.")
    figure, rows = Figure(), count(1)
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    for title, tree in trees.items():
        axes.text(0, next(rows) * _ROW, title, weight="bold", size=10, parse_math=False)
        _draw(axes, tree, 0, rows)
        next(rows)
    legend = "Each leaf counts the training pairs that corefer, of those that reach it."
    axes.text(0, next(rows) * _ROW - _ROW / 2, legend, size=8, color=_LINE)
    right = max(text.get_position()[0] + _width(text.get_text()) for text in axes.texts)
    width, height = right + 0.5, next(rows) * _ROW - _ROW
    axes.set(xlim=(-0.25, width - 0.25), ylim=(height, 0))
    figure.set_size_inches(width, height)
    return saved(figure, out)


def _draw(axes: Axes, branch: Branch, x: float, rows: Iterator[int]) -> float:
    """Draw from left to right, a row a leaf, and return the height of the branch's own box."""
    if branch.answers:
        text, colour, fork = branch.feature, _QUESTION, x + _width(branch.feature) + _GAP
        labels = [
            one.removeprefix("= ").replace("<=", "≤").replace("!=", "not") for one in branch.answers
        ]
        end = fork + max(map(_width, labels)) + 2 * _GAP
        heights = [_draw(axes, one, end, rows) for one in branch.answers.values()]
        y = sum(heights) / 2
        for label, height in zip(labels, heights, strict=True):
            axes.plot([x, fork, fork, end], [y, y, height, height], color=_LINE, linewidth=0.8)
            axes.text(fork + _GAP / 2, height - 0.04, label, size=8, parse_math=False)
    else:
        text, colour, y = branch.verdict, _LINK if branch.corefer else _NO_LINK, next(rows) * _ROW
    box = {"boxstyle": "round", "facecolor": colour, "edgecolor": _LINE, "linewidth": 0.6}
    axes.text(x, y, text, size=8, family="monospace", va="center", bbox=box, parse_math=False)
    return y


def _width(text: str) -> float:
    return _LETTER * len(text)
