"""Scoring on GAP's tables. The rows here are invented."""

import json

import pandas as pd
import pytest

HEADER = "ID Text Pronoun Pronoun-offset A A-offset A-coref B B-offset B-coref URL".split()  # noqa: SIM905


def row(number, text, pronoun, a, a_right, b, b_right):
    offsets = text.index(f" {pronoun} ") + 1, text.index(a), text.index(b)
    cells = [number, text, pronoun, offsets[0], a, offsets[1], a_right, b, offsets[2], b_right, "-"]
    return [str(cell).upper() if isinstance(cell, bool) else str(cell) for cell in cells]


# The sieve takes the subject each time, which the labels call right twice in three.
ROWS = [
    row(1, 'Anna met Clara at "Rita" in May. Later she left.', "she", "Anna", True, "Clara", False),
    row(2, "Peter met Henry in May. Later he left.", "he", "Peter", True, "Henry", False),
    row(3, "Oliver met Henry in May. Later he left.", "he", "Oliver", False, "Henry", True),
]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "gap-validation.tsv"
    path.write_text("".join("\t".join(cells) + "\n" for cells in [HEADER, *ROWS]))
    return path


def scores(cli, data):
    return json.loads(cli("eval", data, "--model", "sieve", "--json").out)


def test_f1_is_over_both_names_overall_and_by_gender(cli, table):
    found = scores(cli, table)
    assert found["overall"]["counts"] == [2, 3, 2, 3]
    assert (found["feminine"]["f1"], found["masculine"]["f1"], found["bias"]) == (100, 50, 2)
    assert "Feminine" in cli("eval", table, "--model", "sieve").out


def test_a_folder_or_a_spreadsheets_copy_gives_the_same(cli, table, tmp_path):
    saved = tmp_path / "saved.txt"
    pd.DataFrame(ROWS, columns=HEADER).to_csv(
        saved, sep="\t", index=False, encoding="utf-16", lineterminator="\r\n"
    )
    assert scores(cli, saved) == scores(cli, tmp_path) == scores(cli, table)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Peter\t0", "Peter\t3", "no 'Peter' at offset 3"),
        ("Peter\t0\tTRUE", "Peter\t0\tmaybe", "TRUE or FALSE"),
        ("\tPeter\t0\tTRUE\tHenry\t10\tFALSE\t-", "", "the row has no a"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(cli, table, old, new, cause):
    table.write_text(table.read_text().replace(old, new))
    outcome = cli("eval", table, "--model", "sieve")
    assert outcome.status == 2
    assert f"{table}:3: " in outcome.err and cause in outcome.err


def test_a_response_may_have_chains_or_gaps_own_answers(cli, table, tmp_path):
    answers = tmp_path / "answers"
    answers.mkdir()
    texts = {
        "1": "[Anna]1 met Clara at “Rita” in May. Later [she]1 left.",
        "2": "[Peter]1 met [Henry]2 in May. Later [he]1 left.",
        "3": "[Oliver]1 met Henry in May. Later [he]1 left.",
    }
    for name, text in texts.items():
        (answers / f"{name}.txt").write_text(text, encoding="utf-8")
    rows = tmp_path / "answers.tsv"
    rows.write_text("".join(f"{name}\tTRUE\tFALSE\n" for name in texts))
    for response in (answers, rows):
        assert json.loads(cli("score", table, response, "--json").out) == scores(cli, table)
    assert cli("eval", table, "--response", rows).out == cli("eval", table, "--model", "sieve").out
    assert json.loads(cli("score", table, table, "--json").out)["overall"]["f1"] == 100


@pytest.mark.parametrize(
    ("rows", "status", "message"),
    [
        ("ID,A-coref,B-coref\n1,True,False\n", 0, "2 rows have no answer"),
        ("1\tTRUE\tFALSE\n9\tTRUE\tFALSE\n", 2, "answers '9'"),
        ("1\tTRUE\tFALSE\n2\tTRUE\n", 2, ":2: this is not an answer"),
        ("1\tTRUE\tFALSE\n1\tTRUE\tTRUE\n", 2, ":2: '1' is answered twice"),
    ],
)
def test_faulty_answers_are_reported(cli, table, tmp_path, rows, status, message):
    (tmp_path / "answers.tsv").write_text(rows)
    outcome = cli("score", table, tmp_path / "answers.tsv")
    assert outcome.status == status
    assert message in outcome.err
