"""Tables of scores as text and as files: every column, or the few that a paper shows."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from corefkit.errors import CorefkitError, InputError
from corefkit.files import atomic_file
from corefkit.scoring.scores import TITLES, Scores
from corefkit.scoring.significance import Runs

__all__ = ["format_scores", "write_table"]

_PARTS = {"recall": "R", "precision": "P", "f1": "F1"}
METRIC_COLUMNS = {
    **TITLES,
    **{
        f"{metric}_{part}": f"{title} {letter}"
        for metric, title in TITLES.items()
        for part, letter in _PARTS.items()
    },
    "conll": "CoNLL",
}
"""A metric's name alone stands for its F1."""
TEST_COLUMNS = {"delta": "Change", "delta_interval": "95% interval", "p_value": "p"}
COLUMNS = {
    **METRIC_COLUMNS,
    "conll_sd": "SD",
    "conll_interval": "CoNLL interval",
    "against": "Against",
    **TEST_COLUMNS,
}
_BOUNDS = {
    name: f"{name.partition('_')[0]}_interval"
    for name in ("conll_low", "conll_high", "delta_low", "delta_high")
}

DATA_SUFFIXES = (".csv", ".parquet", ".json")
TABLE_SUFFIXES = (*DATA_SUFFIXES, ".md", ".tex")

_FORMULA = re.compile(r"[=+\-@\t\r]")
_MARKDOWN = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def parse_columns(columns: str | Iterable[str], known: Iterable[str] = COLUMNS) -> list[str]:
    """The names in a list, or in a string with commas between. The row's name is always shown."""
    listed = (columns if isinstance(columns, str) else ",".join(columns)).lower()
    given = [_BOUNDS.get(name, name) for name in listed.replace(",", " ").split() if name != "name"]
    for name in given or [listed]:
        if name not in known:
            close = get_close_matches(name, list(known), n=1)
            whole = [one for one in known if one.rpartition("_")[2] not in _PARTS]
            raise CorefkitError(
                f"This table has no column {name!r}. "
                + (f"Did you mean {close[0]}? " if close else "")
                + f"Choose from {', '.join(whole)}, or a part of a metric, such as muc_recall."
            )
    return list(dict.fromkeys(given))


def data_columns(name: str) -> list[str]:
    """The columns of the full table that a chosen column is made from."""
    if name.endswith("_interval"):
        return [bound for bound, interval in _BOUNDS.items() if interval == name]
    return [f"{name}_f1" if name in TITLES else name]


def format_cell(name: str, row: dict[str, Any]) -> str:
    """A row's value in a chosen column, rounded, as text."""
    values = [row[column] for column in data_columns(name)]
    if name == "against":
        return values[0] if isinstance(values[0], str) else ""
    if name == "p_value":
        return f"{values[0]:.3f}" if values[0] >= 0.001 else "<0.001"
    texts = [_signed(value) if name in TEST_COLUMNS else f"{value:.1f}" for value in values]
    return f"[{', '.join(texts)}]" if len(texts) > 1 else texts[0]


def _signed(value: float) -> str:
    return f"{value:+.1f}" if round(value, 1) else "0.0"


def write_table(
    table: pd.DataFrame, out: str | PathLike[str], columns: str | Iterable[str] | None = None
) -> None:
    """Write CSV, Parquet, JSON, Markdown or LaTeX, going by the file's suffix.

    In the last two, a table from `ablate` or `compare` is cut down by `format_scores`.
    `columns` chooses the columns to write, in any format.
    """
    suffix = check_suffix(out, TABLE_SUFFIXES)
    if "p_value" in table and suffix not in DATA_SUFFIXES:
        table = format_scores(table, columns)
    elif columns is not None:
        table = select_columns(table, columns)
    with atomic_file(Path(out)) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix == ".csv":
            draft.write_text(as_csv(table), encoding="utf-8", newline="")
        elif suffix == ".json":
            draft.write_text(as_json(table) + "\n", encoding="utf-8")
        else:
            draft.write_text((as_markdown if suffix == ".md" else as_latex)(table), "utf-8")


def check_suffix(out: str | PathLike[str], suffixes: tuple[str, ...]) -> str:
    if Path(out).suffix.lower() not in suffixes:
        raise InputError(out, None, f"this file's name must end in one of {', '.join(suffixes)}.")
    return Path(out).suffix.lower()


def format_scores(table: pd.DataFrame, columns: str | Iterable[str] | None = None) -> pd.DataFrame:
    """The columns of an ablation or a comparison that a paper shows, rounded, as text."""
    if columns is None:
        names = ["muc_recall", "muc_precision", "muc_f1", "bcub", "ceafe", "conll"]
        names += ["conll_sd"] * ("conll_sd" in table)
        if "against" in table:
            names += ["conll_interval", *["against"] * (table["against"].nunique() > 1)]
        names += TEST_COLUMNS
    else:
        names = parse_columns(columns, _available(table))
    # The baseline is not tested against itself.
    is_baseline = table["against"].isna() if "against" in table else table["name"] == "full"
    shown = pd.DataFrame({"System": table["name"]})
    for name in names:
        cells = pd.Series(
            [format_cell(name, row) for row in table.to_dict("records")], index=table.index
        )
        shown[COLUMNS[name]] = cells.mask(is_baseline, "") if name in TEST_COLUMNS else cells
    return shown


def select_columns(table: pd.DataFrame, columns: str | Iterable[str]) -> pd.DataFrame:
    """The chosen columns with their values unrounded. A table of scores keeps its rows' names."""
    if "p_value" in table:
        names = parse_columns(columns, _available(table))
        chosen = ["name", *(column for name in names for column in data_columns(name))]
        return table[list(dict.fromkeys(chosen))]
    chosen = columns.split(",") if isinstance(columns, str) else list(columns)
    if unknown := [name for name in chosen if name not in table]:
        raise CorefkitError(f"The table has no column {unknown[0]!r}. It has {', '.join(table)}.")
    return table[chosen]


def _available(table: pd.DataFrame) -> list[str]:
    return [name for name in COLUMNS if all(column in table for column in data_columns(name))]


def signatures(table: pd.DataFrame) -> list[str]:
    """The first row's signature, and any other with the names of the rows that have it."""
    first, *others = table.groupby("signature", sort=False)["name"].unique().items()
    return [first[0], *(f"{signature} ({', '.join(names)})" for signature, names in others)]


def scores_as_text(
    scores: Scores | Runs,
    accuracy: pd.DataFrame | None,
    model: dict[str, Any] | None,
    by: Iterable[str],
    columns: list[str],
) -> str:
    """One system's metrics, its breakdowns, what shaped its predictions, and the signature."""

    def cells(part: Scores | Runs) -> dict[str, float]:
        def value(metric: str, figure: str = "f1") -> float:
            return part.conll if metric == "conll" else part[metric][figure]

        return {COLUMNS[name]: value(*name.split("_")) for name in columns}

    tables: list[Any] = []
    if accuracy is not None:
        tables.append(accuracy.query("anaphors > 0").reset_index().rename(columns=str.capitalize))
    if isinstance(scores, Runs):
        tables.append(
            {"Fold": fold, "Seed": run.settings.get("seed", ""), "Documents": len(run.names)}
            | cells(run)
            for fold, runs in scores.by_fold.items()
            for run in runs
        )
    for unit in by:
        tables.append(
            [
                {unit.capitalize(): name}
                | ({"Documents": len(part.names)} if unit == "genre" else {})
                | cells(part)
                for name, part in getattr(scores, f"by_{unit}")().items()
            ]
        )
    metrics, _, signature = str(scores).rpartition("\n\n")
    parts = [metrics, *(as_text(pd.DataFrame(table)) for table in tables)]
    if model:
        settings = (f"{name}={value}" for name, value in model.items() if value is not None)
        parts.append(fill(", ".join(settings), 100, break_on_hyphens=False))
    return "\n\n".join([*parts, signature])


def scores_as_json(
    scores: Scores | Runs,
    accuracy: pd.DataFrame | None,
    model: dict[str, Any] | None,
    by: Iterable[str],
) -> str:
    answer = scores.to_json() | ({"model": model} if model else {})
    if accuracy is not None:
        answer["resolution"] = accuracy.to_dict("index")
    for unit in by:
        parts = getattr(scores, f"by_{unit}")()
        answer[f"by_{unit}"] = {name: part.to_json() for name, part in parts.items()}
    return json.dumps(answer, indent=2, default=str)


def gap_as_text(scores: dict[str, Any]) -> str:
    table = pd.DataFrame(
        {"GAP": group.capitalize()} | {part.capitalize(): scores[group][part] for part in _PARTS}
        for group in ("overall", "feminine", "masculine")
    )
    bias = f"\nFeminine over masculine F1: {scores['bias']:.2f}" if scores["bias"] else ""
    return f"{as_text(table)}{bias}\n\n{scores['signature']}"


def as_json(table: pd.DataFrame) -> str:
    """A list with one object a row."""
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=2)


def as_text(table: pd.DataFrame) -> str:
    """For a terminal: the first column to the left, and the others to the right."""
    rows = _cells(table)
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def as_markdown(table: pd.DataFrame) -> str:
    def escape(cell: str) -> str:
        return cell if _is_figure(cell) else _MARKDOWN.sub(r"\\\g<0>", cell)

    head, *rows = ([escape(cell) for cell in row] for row in _cells(table))
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *rows))


def as_latex(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package. pandas would leave `<` and a leading `[` unescaped."""

    def escape(cell: str) -> str:
        return f"${cell}$" if _is_figure(cell) else cell.translate(_LATEX)

    head, *rows = (" & ".join(map(escape, row)) + r" \\" for row in _cells(table))
    begin = rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}"
    return "\n".join(
        [begin, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", "\\end{tabular}\n"]
    )


def _cells(table: pd.DataFrame) -> list[list[str]]:
    def text(value: Any) -> str:
        shown = "" if pd.isna(value) else f"{value:.2f}" if isinstance(value, float) else str(value)
        return "".join(char if char.isprintable() else " " for char in shown)

    return [list(map(text, row)) for row in (table.columns, *table.itertuples(index=False))]


def _is_figure(cell: str) -> bool:
    return bool(re.fullmatch(r"[<+-]?\d[\d.]*|\[[+-]?[\d.]+, [+-]?[\d.]+\]", cell))


def as_csv(table: pd.DataFrame) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""

    def defuse(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    texts = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: texts[name].astype(object).map(defuse) for name in texts})
    return table.to_csv(index=False, lineterminator="\r\n")
