import json

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.evaluation import ablate, compare, evaluate
from corefkit.parallel import workers
from corefkit.report.ablation import plot_ablation
from corefkit.systems import Soon, make_system

FEW = ["string_match", "alias", "number_agreement", "j_pronoun"]


@pytest.fixture(scope="module")
def train():
    return corefkit.read("sample", split="train")[:5]


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


@pytest.fixture(scope="module")
def table(train, dev):
    return ablate(Soon(FEW), train, dev)


def conll(table):
    return dict(zip(table["name"], table["conll"], strict=True))


def test_rows_equal_models_trained_and_compared_one_by_one(table, train, dev):
    assert list(table["name"]) == ["full", *(f"without {name}" for name in FEW)]
    models = {
        "full": Soon(FEW).fit(train, dev=dev),
        "without string_match": Soon(FEW[1:]).fit(train, dev=dev),
    }
    pd.testing.assert_frame_equal(table[:2], compare(dev, models).drop(columns="against"))
    row = table.iloc[1]
    assert row.delta == pytest.approx(row.conll - table.conll[0])
    assert row.delta_low <= row.delta <= row.delta_high < 0


def test_features_are_extracted_once_for_all_rows(train, dev):
    documents = []

    def counted(pairs):
        documents.append(pairs.document.name)
        return pairs.i.is_name

    ablate(Soon([*FEW, counted]), train, dev, mode="leave-one-out", vary={"threshold": [0.3]})
    assert sorted(documents) == sorted(document.name for document in train + dev)


def test_single_cumulative_and_group_rows_hold_the_parts_that_they_name(table, train, dev):
    single = conll(ablate(Soon(FEW), train, dev, mode="single", only="string_match"))
    added = conll(ablate(Soon(FEW), train, dev, mode="cumulative"))
    groups = conll(ablate(Soon(FEW), train, dev, mode="single", by_group=True))
    assert list(single) == ["full", "only string_match"]
    assert list(groups) == ["full", "only lexical", "only agreement", "only form"]
    assert added["up to string_match"] == single["only string_match"] < single["full"]
    assert added["up to alias"] == groups["only lexical"]
    assert added["up to number_agreement"] == conll(table)["without j_pronoun"]
    assert added["up to j_pronoun"] == added["full"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("linking", "merge-all"), ("sampling", "all"), ("threshold", 0.9), ("gold_mentions", True)],
)
def test_a_setting_is_a_row_that_equals_a_model_with_it(name, value, train, dev):
    rows = ablate(Soon(), train, dev, vary={name: [value]})
    expected = evaluate(Soon(**{name: value}).fit(train, dev=dev), dev).scores
    assert list(rows["name"]) == ["full", f"{name}={value}"]
    assert (rows.conll[1], rows.signature[1]) == (expected.conll, expected.signature)
    assert rows.delta[1] != 0


def test_rows_tune_on_dev_when_they_are_scored_on_test(train, dev):
    test = corefkit.read("sample", split="test")
    rows = ablate(Soon(FEW), train, dev, test=test, only="alias")
    assert rows.conll[0] == pytest.approx(Soon(FEW).fit(train, dev=dev).score(test))


def test_without_dev_the_rows_are_scored_on_held_out_documents():
    rows = ablate(Soon(FEW), corefkit.read("sample", split="train")[:10], only="alias")
    assert "documents:2|" in rows.signature[0]


def test_workers_give_the_same_table(table, train, dev):
    with workers(2):
        pd.testing.assert_frame_equal(ablate(Soon(FEW), train, dev), table)


def test_the_sieve_is_ablated_by_pass_with_no_training_data(cli, dev):
    outcome = cli("ablate", "sample", "--model", "sieve", "--mode", "cumulative", "--json")
    full, *rows = json.loads(outcome.out)
    sieve = make_system("sieve")
    assert [row["name"] for row in rows] == [f"up to {name}" for name in sieve.parts()]
    recalls = [row["muc_recall"] for row in rows]
    assert recalls == sorted(recalls)
    assert rows[0]["conll"] < rows[-1]["conll"] == full["conll"] == pytest.approx(sieve.score(dev))
    assert "(train)" not in outcome.err


def test_a_row_that_cannot_run_is_left_out_with_a_warning(dev):
    class Needy(type(make_system("sieve"))):
        def links(self, mentions):
            if list(self.parts()) == ["pronouns"]:
                raise CorefkitError("Pronouns need another pass.")
            return super().links(mentions)

    with pytest.warns(CorefkitWarning, match="'only pronouns' is left out. Pronouns need"):
        rows = ablate(Needy("pronouns,exact_match"), test=dev, mode="single")
    assert list(rows["name"]) == ["full", "only exact_match"]


def test_the_command_takes_a_models_settings_and_writes_every_file(cli, soon_model, tmp_path):
    outcome = cli(
        *("ablate", "sample", "--model", soon_model, "--only", "lexical", "--sort"),
        *("--vary", "linking=best-first", "--plot", tmp_path / "plot.png"),
        *(f"--out={tmp_path / 'table'}.{suffix}" for suffix in ("csv", "json", "tex", "md")),
    )
    rows = pd.read_csv(tmp_path / "table.csv")
    scores = json.loads(
        cli("eval", "sample", "--split", "dev", "--model", soon_model, "--json").out
    )
    assert (rows.name[0], rows.conll[0]) == ("full", pytest.approx(scores["conll"]))
    assert set(rows.name[1:]) == {"without string_match", "without alias", "linking=best-first"}
    assert rows.conll[1:].is_monotonic_increasing
    assert list(pd.read_json(tmp_path / "table.json").name) == list(rows.name)
    assert r"without string\_match & $" in (tmp_path / "table.tex").read_text()
    assert "| without string_match | " in (tmp_path / "table.md").read_text()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert f" {rows.conll[1]:.1f} " in outcome.out.splitlines()[2]
    assert scores["signature"] in outcome.out


def test_the_plot_puts_each_change_beside_its_name(table):
    axes = plot_ablation(table).axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    drawn = {names[int(y)]: x for line in axes.lines[:2] for x, y in line.get_xydata()}
    assert drawn == dict(zip(table.name[1:], table.delta[1:], strict=True))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "string_mach"], "Did you mean string_match?"),
        (["--features", "alias"], "Without alias the system has nothing left"),
        (["--without", "soon"], "No features are left"),
        (["--vary", "colour=red"], "has no setting colour"),
        (["--vary", "gold-mentions=no"], "must be true or false"),
        (["--vary", "linking"], "--vary takes NAME=VALUES"),
        (["--threshold", "0.5", "--set", "window=wide"], "window must be a whole number"),
        (["--features", "lexical", "--vary", "threshold=high"], "threshold must be a number"),
        (["--model", "hobbs"], "has no parts to leave out"),
        (["--model", "sieve", "--system", "soon"], "not both"),
        (["--out", "table.xlsx"], "must end in one of .csv"),
        (["--plot", "plot.gif"], "must end in one of .png"),
    ],
)
def test_a_wrong_request_gets_one_message(cli, arguments, message):
    outcome = cli("ablate", "sample", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_data_without_chains_is_refused(train, dev):
    with pytest.raises(CorefkitError, match="training data cannot be used"):
        ablate(Soon(FEW), [document.without_chains() for document in train], dev)
    with pytest.raises(CorefkitError, match="have no chains"):
        ablate(make_system("sieve"), test=[dev[0].without_chains()])


def test_options_change_the_stored_model_that_is_retrained(cli, soon_model):
    def rows(*options):
        command = ["ablate", "sample", "--classifier", "tree", "--only", "alias", "--json"]
        return json.loads(cli(*command, *options).out)

    assert rows("--model", soon_model) == rows()
