"""Draw docs/images/systems.png from the first table of the results, so that the two agree."""

from itertools import takewhile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

DOCS = Path(__file__).parent.parent / "docs"

# A shape as well as a colour, so that nothing rests on colour.
KINDS = {
    "Ready to use": ("#009e73", "s"),
    "You train it": ("#0072b2", "o"),
    "You train it, with the neural extra": ("#d55e00", "^"),
}
READY, TRAINED, NEURAL = KINDS
# Each system's kind, what to pick it for, and its label's offset in points.
SYSTEMS = {
    "hybrid": (NEURAL, "the most accurate", (-10, 0)),
    "accurate": (READY, "your own text", (-10, 6)),
    "entity": (TRAINED, "your own corpus", (10, 3)),
    "ranker": (TRAINED, "", (-10, 0)),
    "default": (READY, "much text", (12, -3)),
    "sieve": (READY, "", (-10, 0)),
    "clark-manning": (NEURAL, "", (10, 0)),
    "c2f": (NEURAL, "", (-10, 0)),
    "e2e": (NEURAL, "", (10, 0)),
    "soon-plus": (TRAINED, "ablations", (10, -4)),
    "soon": (TRAINED, "", (10, 0)),
    "clustering": (READY, "", (-10, 0)),
    "ng-cardie": (TRAINED, "", (10, 0)),
}


def first_table(page: Path) -> dict[str, dict[str, str]]:
    text = page.read_text(encoding="utf-8")
    lines = takewhile(str.strip, text[text.index("| System |") :].splitlines())
    heading, _, *rows = ([cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(heading, row, strict=True)) for row in rows}


def main() -> None:
    table = first_table(DOCS / "results" / "accuracy.md")
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for name, (kind, use, offset) in SYSTEMS.items():
        colour, shape = KINDS[kind]
        point = float(table[name]["Time"]), float(table[name]["Dev"])
        axes.plot(*point, shape, color=colour, markersize=9 if use else 6)
        axes.annotate(
            f"{name}: {use}" if use else name,
            point,
            offset,
            textcoords="offset points",
            ha="left" if offset[0] > 0 else "right",
            va="center",
            color="black" if use else "#595959",
            weight="bold" if use else "normal",
        )
    axes.set_xscale("log")
    ticks = [1, 1.5, 2, 3, 5, 10]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("CPU time from text to chains, with spaCy alone as 1 (less is better)")
    axes.set_ylabel("CoNLL F1 on OntoGUM's dev split")
    axes.margins(0.11, 0.08)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    marks = [Line2D([], [], color=colour, marker=shape, ls="") for colour, shape in KINDS.values()]
    axes.legend(marks, KINDS, loc="lower right", frameon=False)
    figure.savefig(DOCS / "images" / "systems.png", dpi=120)


if __name__ == "__main__":
    main()
