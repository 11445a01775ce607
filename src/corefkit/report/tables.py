"""Tables as files: every column for programs, or the few that a paper shows."""

import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from corefkit.errors import InputError
from corefkit.files import atomic_file

__all__ = ["format_scores", "write_table"]

DATA_SUFFIXES = (".csv", ".parquet", ".json")
TABLE_SUFFIXES = (*DATA_SUFFIXES, ".md", ".tex")

_SCORE_TITLES = {
    "muc_recall": "MUC R",
    "muc_precision": "MUC P",
    "muc_f1": "MUC F1",
    "bcub_f1": "B-cubed",
    "ceafe_f1": "CEAF-e",
    "conll": "CoNLL",
}
_FORMULA = re.compile(r"[=+\-@\t\r]")
_MARKDOWN = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def write_table(table: pd.DataFrame, out: str | PathLike[str]) -> None:
    """Write CSV, Parquet, JSON, Markdown or LaTeX, going by the file's suffix.

    In the last two, a table from `ablate` or `compare` is cut down by `format_scores`.
    """
    suffix = check_suffix(out, TABLE_SUFFIXES)
    with atomic_file(Path(out)) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix == ".csv":
            _without_formulas(table).to_csv(draft, index=False, lineterminator="\r\n")
        elif suffix == ".json":
            draft.write_text(as_json(table) + "\n", encoding="utf-8")
        else:
            shown = format_scores(table) if "p_value" in table else table
            draft.write_text((as_markdown if suffix == ".md" else as_latex)(shown), "utf-8")


def check_suffix(out: str | PathLike[str], suffixes: tuple[str, ...]) -> str:
    if Path(out).suffix.lower() not in suffixes:
        raise InputError(out, None, f"this file's name must end in one of {', '.join(suffixes)}.")
    return Path(out).suffix.lower()


def format_scores(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of an ablation or a comparison that a paper shows, rounded, as text."""
    shown = pd.DataFrame({"System": table["name"]})
    for column, title in _SCORE_TITLES.items():
        shown[title] = table[column].map("{:.1f}".format)
    rows = list(table.itertuples())
    if "against" in table:
        shown["CoNLL interval"] = [f"[{row.conll_low:.1f}, {row.conll_high:.1f}]" for row in rows]
        if table["against"].nunique() > 1:
            shown["Against"] = table["against"].fillna("")
    tests = {
        "Change": [_signed(row.delta) for row in rows],
        "95% interval": [f"[{_signed(row.delta_low)}, {_signed(row.delta_high)}]" for row in rows],
        "p": [f"{row.p_value:.3f}" if row.p_value >= 0.001 else "<0.001" for row in rows],
    }
    # The baseline is not tested against itself.
    is_baseline = table["against"].isna() if "against" in table else table["name"] == "full"
    for title, cells in tests.items():
        shown[title] = pd.Series(cells, index=table.index).mask(is_baseline, "")
    return shown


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


def _signed(value: float) -> str:
    return f"{value:+.1f}" if round(value, 1) else "0.0"


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""

    def defuse(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    texts = table.select_dtypes(exclude=["number", "bool"])
    return table.assign(**{name: texts[name].astype(object).map(defuse) for name in texts})
