"""Folds, seeds and learning curves, and whether their intervals can be trusted."""

import json
import shutil
import statistics
import warnings
from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.corpora import SAMPLE
from corefkit.evaluation import (
    Runs,
    ablate,
    compare,
    cross_validate,
    evaluate,
    learning_curve,
    paired_difference,
    score_chains,
)
from corefkit.report.ablation import plot_learning_curve
from corefkit.report.tables import write_table
from corefkit.systems import Soon, open_model
from corefkit.systems.base import TrainedSystem

FEW = ["string_match", "number_agreement", "j_pronoun"]


@pytest.fixture(scope="module")
def documents():
    return corefkit.read("sample", split="train")[:6]


@pytest.fixture
def spy():
    """A system that finds nothing, and records what each copy of it was given."""
    calls = []

    class Spy(TrainedSystem):
        name = "spy"

        def __init__(self, seed=0, gold_mentions=False, syntax="spacy"):
            self.seed, self.gold_mentions, self.syntax = seed, gold_mentions, syntax

        # `fit` and `predict` are replaced, so nothing calls these.
        fit_split = resolve = None

        def fit(self, documents, y=None, dev=None):
            self.seen = {one.name for one in [*documents, *(dev or [])]}
            return self

        def predict(self, documents):
            calls.append((self.seed, self.seen, [one.name for one in documents]))
            return [one.without_chains() for one in documents]

    return Spy, calls


def test_each_document_is_tested_once_a_seed_by_a_model_that_never_saw_it(spy, documents):
    system, calls = spy
    cross_validate(system(seed=7), documents[:4], documents[4:], folds=3, seeds=2)
    names = {one.name for one in documents}
    assert [seed for seed, _, _ in calls] == [7, 8] * 3
    assert all(seen == names - set(tested) for _, seen, tested in calls)
    assert sorted(name for _, _, tested in calls[::2] for name in tested) == sorted(names)


def test_the_parts_of_an_ontonotes_document_stay_in_one_fold(spy, documents):
    system, calls = spy
    parts = [replace(one, name=f"bc/x/{at // 2}_{at % 2}") for at, one in enumerate(documents)]
    cross_validate(system(), parts, folds=3)
    assert sorted(tested for *_, tested in calls) == [[f"bc/x/{n}_0", f"bc/x/{n}_1"] for n in "012"]


def test_folds_may_be_genres_or_given(spy, documents):
    system, calls = spy
    runs = cross_validate(system(), documents, folds="genre")
    assert list(runs.by_fold) == list(runs.by_genre()) == ["biography", "conversation", "fiction"]
    assert all(name.startswith("fiction") for name in calls[2][2]) and len(calls[2][2]) == 3
    given = [
        {"train": documents[:2], "dev": documents[2:3], "test": [one]} for one in documents[4:]
    ]
    assert cross_validate(system(), folds=given).names == tuple(one.name for one in documents[4:])
    with pytest.raises(CorefkitError, match="only 'fiction'"):
        cross_validate(system(), documents[3:], folds="genre")


def test_a_corpuss_published_folds_are_used_when_their_number_is_asked_for(cli, tmp_path):
    corpus = shutil.copytree(SAMPLE, tmp_path / "corpus")
    a, b, c = (file.name for file in sorted((corpus / "test").iterdir()))
    folds = [{"train": [a], "dev": [b], "test": [c]}, {"train": [b], "dev": [c], "test": [a]}]
    (corpus / "folds.json").write_text(json.dumps(folds))
    outcome = cli("eval", corpus, "--system", "sieve", "--folds", 2, "--by", "genre", "--json")
    assert list(json.loads(outcome.out)["by_genre"]) == ["biography", "news"]


def test_a_curves_samples_are_nested_and_differ_by_seed(spy, documents):
    system, calls = spy
    table = learning_curve(system(), documents[:4], documents[4:], sizes=[3, 1], seeds=2)
    assert list(table.documents) == [4, 1, 3]
    _, _, one, other_one, three, other_three = (seen for _, seen, _ in calls)
    assert (len(one), len(three)) == (3, 5)
    assert one < three != other_three > other_one


def test_ablate_compare_and_cross_validate_agree_with_training_each_fold(documents):
    plan = {"folds": 2, "seeds": 2}
    runs = cross_validate(Soon(FEW), documents, **plan)
    last = runs.runs[-1]
    train = [one for one in documents if one.name not in last.names]
    test = [one for one in documents if one.name in last.names]
    assert last.conll == pytest.approx(Soon(FEW, seed=1).fit(train).score(test))
    table = ablate(Soon(FEW), documents, only="string_match", **plan)
    assert (table.conll[0], table.conll_sd[0]) == (runs.conll, runs.conll_sd)
    entrants = {"full": Soon(FEW), "without string_match": Soon(FEW[1:]), "key": documents}
    compared = compare(documents, entrants, **plan).drop(columns="against")
    pd.testing.assert_frame_equal(table, compared[:2])
    assert (compared.conll[2], compared.conll_sd[2]) == (100, 0)


def test_eval_gives_each_run_with_their_mean_and_deviation(cli):
    command = ("eval", "sample", "--system", "soon", "--features", ",".join(FEW), "--folds", "2")
    answer = json.loads(cli(*command, "--json", "--by", "genre").out)
    scores = [run["conll"] for run in answer["runs"]]
    assert answer["conll"] == pytest.approx(statistics.mean(scores))
    assert answer["conll_sd"] == pytest.approx(statistics.stdev(scores))
    assert answer["lea"]["f1"] == pytest.approx(
        np.mean([run["lea"]["f1"] for run in answer["runs"]])
    )
    # The three test documents stay out of it.
    assert "documents:17|" in answer["signature"]
    assert answer["signature"].endswith("|folds:2|seeds:1") and "news" in answer["by_genre"]


def test_seeds_alone_keep_the_corpuss_splits(cli, soon_model):
    stored = json.loads(cli("eval", "sample", "--model", soon_model, "--json").out)
    assert f" {stored['conll']:.2f}" in cli("eval", "sample", "--system", "soon", "--seeds", 1).out
    rows = json.loads(cli("compare", "sample", "sieve", soon_model, "--seeds", 2, "--json").out)
    assert (rows[1]["conll"], rows[1]["conll_sd"]) == (pytest.approx(stored["conll"]), 0)


def test_the_curve_is_drawn_and_its_table_takes_a_choice_of_columns(cli, tmp_path):
    cli(
        *("ablate", "sample", "--features", ",".join(FEW), "--curve", "2,4", "--seeds", 1),
        *("--columns", "lea,conll,delta_interval", "--plot", tmp_path / "curve.png"),
        *(f"--out={tmp_path / 'curve'}.{suffix}" for suffix in ("csv", "tex")),
    )
    table = pd.read_csv(tmp_path / "curve.csv")
    assert list(table) == ["name", "lea_f1", "conll", "delta_low", "delta_high"]
    assert list(table.name) == ["full", "2 documents", "4 documents"]
    assert r"System & LEA & CoNLL & 95\% interval \\" in (tmp_path / "curve.tex").read_text()
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    table = table.assign(documents=[14, 2, 4], conll_low=0, conll_high=100)
    points = plot_learning_curve(table).axes[0].lines[0].get_xydata().tolist()
    assert points == table[["documents", "conll"]].values[[1, 2, 0]].tolist()
    write_table(table, tmp_path / "two.csv", columns=["documents", "name"])
    assert list(pd.read_csv(tmp_path / "two.csv")) == ["documents", "name"]


@cache
def no_chains(documents):
    return score_chains([[]] * documents, [[]] * documents)


def simulated(random, documents, effect=0.0):
    """One run whose documents vary by 1 point, and whose training moves them all by 2."""
    empty = no_chains(documents)
    counts = np.full(empty.counts.shape, 100.0)
    points = 60 + effect + random.normal(0, 2) + random.normal(0, 1, documents)
    counts[..., 0] = counts[..., 2] = points[:, None]
    return replace(empty, counts=counts)


@pytest.mark.parametrize(("folds", "seeds"), [(1, 5), (5, 1)])
def test_the_chance_in_training_is_seldom_taken_for_a_difference(folds, seeds):
    random = np.random.default_rng(0)

    def runs(effect=0.0):
        grid = {
            str(at): [simulated(random, 10, effect) for _ in range(seeds)] for at in range(folds)
        }
        return Runs(grid, 0.25, "simulated")

    pairs = [(runs(), runs()) for _ in range(60)]
    naive = [paired_difference(one.runs[0], two.runs[0], samples=200) for one, two in pairs]
    assert sum(test.p_value < 0.05 for test in naive) > 30
    assert sum(one.difference(two, samples=200).p_value < 0.05 for one, two in pairs) <= 6
    assert sum(runs(10).difference(two, samples=200).low > 0 for _, two in pairs[:20]) >= 16


def test_folds_use_the_corrected_t_test():
    def runs(*points):
        scores = [simulated(np.random.default_rng(0), 1) for _ in points]
        for one, value in zip(scores, points, strict=True):
            one.counts[..., ::2] = value
        return Runs({str(at): [one] for at, one in enumerate(scores)}, 0.5, "folds:3")

    # The differences have a mean of 2 and a variance of 1, and t with two degrees is 4.303.
    change = runs(51, 62, 73).difference(runs(50, 60, 70))
    assert (change.value, change.high) == pytest.approx((2, 2 + 4.303 * (1 / 3 + 0.5) ** 0.5), 1e-3)


def test_scoring_a_model_on_its_training_data_gives_a_warning(cli, soon_model, documents):
    for command in (["eval", "--model"], ["errors", "--model"], ["compare", "sieve"]):
        outcome = cli(command[0], documents[0].source.path, command[1], soon_model)
        assert "was trained on 1 of these 1 documents" in outcome.err
    model = open_model(soon_model)
    older = deepcopy(model)
    older.trained_on_ = ()
    with pytest.warns(CorefkitWarning, match="trained on 14 of these 14"):
        evaluate(older, corefkit.read("sample", split="train"))
    with warnings.catch_warnings(action="error"):
        for system in (model, older):
            evaluate(system, corefkit.read("sample", split="test")[:1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "sample", "--folds", "3"], "Name a system"),
        (["eval", "sample", "--system", "soon", "--folds", "many"], "a number or the word genre"),
        (["eval", "sample", "--system", "soon", "--folds", "40"], "cannot make 40 folds"),
        (["eval", SAMPLE / "dev", "--system", "soon", "--seeds", "2"], "Use --folds instead"),
        (["compare", "sample", "soon", "sieve"], "Add --seeds or --folds"),
        (["compare", "sample", "hobbs", "sieve", "--columns", "conl"], "Did you mean conll?"),
        (["ablate", "sample", "--columns", "conll_sd"], "no column 'conll_sd'"),
        (["ablate", "sample", "--curve", "5,50"], "from 1 to 14"),
        (["ablate", "sample", "--curve", "5", "--system", "sieve"], "no learning curve"),
        (["ablate", "sample", "--folds", "2", "--dev", "sample"], "not both"),
    ],
)
def test_a_wrong_request_gets_one_message(cli, arguments, message):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
