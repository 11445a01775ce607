import json

import pandas as pd
import pytest

import corefkit
from corefkit.corpora import SAMPLE
from corefkit.evaluation import compare, conll_interval, paired_difference, score
from corefkit.report.tables import write_table


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


def cut(documents, length):
    return [one.with_chains(chain[:length] for chain in one.chains) for one in documents]


def test_each_response_is_tested_against_the_first_or_against_all(dev):
    responses = {"two": cut(dev, 2), "four": cut(dev, 4), "again": cut(dev, 4)}
    table = compare(dev, responses)
    two, four = score(dev, responses["two"]), score(dev, responses["four"])
    expected, row = paired_difference(four, two), table.iloc[1]
    assert (row.conll, row.conll_low) == (four.conll, conll_interval(four).low)
    assert (row.against, row.delta, row.p_value) == ("two", expected.value, expected.p_value)
    assert row.delta_low > 0
    last = compare(dev, responses, all_pairs=True).iloc[-1]
    assert (last["name"], last.against, last.delta, last.p_value) == ("again", "four", 0, 1)


def test_models_are_scored_on_the_split_that_a_response_comes_from(cli, soon_model):
    rows = json.loads(cli("compare", "sample", soon_model, "sieve", SAMPLE / "dev", "--json").out)
    alone = json.loads(cli("eval", "sample", "--split", "dev", "--model", soon_model, "--json").out)
    assert [row["name"] for row in rows] == [str(soon_model), "sieve", str(SAMPLE / "dev")]
    assert (rows[0]["conll"], rows[0]["signature"]) == (alone["conll"], alone["signature"])
    assert rows[0]["against"] is None
    assert rows[2]["conll"] == pytest.approx(100)
    assert rows[2]["delta"] == pytest.approx(100 - alone["conll"])


def test_a_response_may_be_compared_with_itself(cli):
    lines = cli("compare", SAMPLE / "dev", SAMPLE / "dev", SAMPLE / "dev").out.splitlines()
    assert lines[1].endswith("[100.0, 100.0]")
    assert lines[2].split()[-4:] == ["0.0", "[0.0,", "0.0]", "1.000"]


@pytest.mark.parametrize(
    ("entrants", "message"),
    [
        (["sieve"], "two or more"),
        (["sieve", "seive"], "there is no such model"),
        (["sieve", "absent.conll"], "no such file or folder"),
        (["sieve", SAMPLE / "test"], "is not in the key"),
    ],
)
def test_a_wrong_entrant_gets_one_message(cli, entrants, message):
    outcome = cli("compare", SAMPLE / "dev", *entrants)
    assert outcome.status == 2
    assert message in outcome.err


def test_eval_breaks_scores_down_and_gives_accuracy_by_type(cli, soon_model, dev):
    command = ("eval", SAMPLE / "dev", "--model", soon_model, "--by", "genre", "--by", "document")
    answer = json.loads(cli(*command, "--json").out)
    news = json.loads(cli("eval", dev[2].source.path, "--model", soon_model, "--json").out)
    assert list(answer["by_genre"]) == ["conversation", "fiction", "news"]
    assert answer["by_genre"]["news"]["muc"] == news["muc"]
    assert answer["by_document"][dev[2].name]["conll"] == news["conll"]
    resolution = answer["resolution"]
    assert resolution["all"]["anaphors"] == answer["muc"]["counts"][1]
    rows = [line.split() for line in cli(*command).out.splitlines()]
    for name in ("pronoun", "name", "nominal"):
        anaphors, resolved, accuracy = resolution[name].values()
        assert 0 < resolved <= anaphors
        assert [name, str(anaphors), str(resolved), f"{accuracy:.2f}"] in rows
    assert [row[-1] for row in rows if row[:2] == ["news", "1"]] == [f"{news['conll']:.2f}"]


def test_users_text_stays_text_in_every_table(tmp_path):
    names = ["=1+1", "[a] 5% <b>|\\x_{}", "None"]
    table = pd.DataFrame({"name": names, "count": [-1, 2, 3]})
    for suffix in ("csv", "tex", "md", "parquet"):
        write_table(table, tmp_path / f"table.{suffix}")
    read = pd.read_csv(tmp_path / "table.csv", keep_default_na=False)
    assert read.to_dict("list") == {"name": ["'=1+1", *names[1:]], "count": [-1, 2, 3]}
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), table)
    latex = r"{[}a{]} 5\% \textless{}b\textgreater{}\textbar{}\textbackslash{}x\_\{\} & $2$ \\"
    assert latex in (tmp_path / "table.tex").read_text().splitlines()
    assert r"| \[a\] 5% \<b\>\|\\x\_{} | 2 |" in (tmp_path / "table.md").read_text()
