import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import corefkit
from corefkit import Document
from corefkit.evaluation import ablate
from corefkit.features import SOON, SOON_PLUS, extract
from corefkit.features.kinds import KINDS, choose_shifts
from corefkit.learners import make_learner
from corefkit.learners.base import fit_on_sample
from corefkit.systems import Soon, SoonPlus, open_model


@pytest.fixture(scope="module")
def train():
    return corefkit.read("sample", split="train")


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


@pytest.fixture(scope="module")
def system(train, dev):
    return SoonPlus().fit(train, dev=dev)


def chains(system, documents):
    return [one.chains for one in system.predict(documents)]


def test_it_has_at_most_forty_features_with_soons_among_them():
    assert set(SOON) < set(SOON_PLUS)
    assert len(SOON_PLUS) <= 40


def test_it_is_soon_with_other_settings_and_beats_it(system, train, dev):
    same = Soon(SOON_PLUS, sampling="walked-ng-cardie", by_kind=True).fit(train, dev=dev)
    assert chains(same, dev) == chains(system, dev)
    assert system.score(dev) > Soon().fit(train, dev=dev).score(dev) + 3


@pytest.mark.parametrize(
    ("sampling", "last"), [("walked", ["her"]), ("walked-ng-cardie", ["Bo", "Ada"])]
)
def test_walked_pairs_stop_at_the_antecedent_or_take_every_candidate(sampling, last):
    words = ["Ada", "saw", "Bo", ".", "Rain", "soaked", "her", ".", "Ada", "left", "."]
    document = Document("walk", words, [0, 4, 8], chains=[[(0, 1), (6, 7), (8, 9)]])
    pairs = extract(document, "alias", sampling=sampling)
    walked = pairs.groupby("j_start").i_text.agg(list).to_dict()
    assert walked.pop(8)[-len(last) :] == last
    assert walked == {2: ["Ada"], 4: ["Bo", "Ada"], 6: ["Rain", "Bo", "Ada"]}
    assert pairs.label.sum() == 2


def test_the_subject_is_more_salient_than_a_nearer_noun():
    words = ["The", "report", "of", "the", "survey", "arrived", ".", "It", "pleased", "Ada", "."]
    pairs = extract(Document("rank", words, [0, 7]), "salience_rank").query("j_text == 'It'")
    ranks = dict(zip(pairs.i_text, pairs.salience_rank, strict=True))
    assert ranks == {"The report of the survey": 0, "the survey": 1}


def test_a_dialogues_speakers_are_kept_apart():
    words = ["I", "called", "you", ".", "I", "heard", "you", "."]
    document = Document("talk", words, [0, 4], speakers=["Ada"] * 4 + ["Bo"] * 4)
    pairs = extract(document, "participant_match").query("participant_match")
    assert pairs[["i_start", "j_start"]].to_numpy().tolist() == [[0, 6]]


def test_the_weights_print_as_one_table_of_features_by_kinds(system):
    header, *rows = system.describe().splitlines()[2:]
    assert header.split() == list(KINDS)
    assert {row.split()[0].partition("=")[0] for row in rows} == {"intercept", *SOON_PLUS}
    (distance,) = [row for row in rows if row.startswith("word_distance")]
    under_speakers = slice(*re.search("I/we/you", header).span())
    assert distance.split()[1:] and not distance[under_speakers].strip()  # It is not read for them.
    assert rows[0][under_speakers].strip()
    assert len(set(rows[0].split()[1:])) == len(KINDS)


@pytest.mark.parametrize("classifier", ["logistic", "tree"])
def test_explanations_add_up_and_survive_storing(classifier, train, dev, tmp_path):
    trained = SoonPlus(classifier=classifier).fit(train[:3], dev=dev[:1])
    trained.save(tmp_path / "model")
    system = open_model(tmp_path / "model")
    assert system.describe() == trained.describe()
    (resolution,) = system.resolutions(dev[:1])
    assert resolution.chains == chains(trained, dev[:1])[0]
    for one in system.explain(resolution, [link[1::-1] for link in resolution.links]):
        total = one.baseline + sum(item.contribution for item in one.evidence)
        assert one.score == pytest.approx(total if one.path else expit(total), abs=1e-4)
        assert {item.feature for item in one.evidence} == set(SOON_PLUS)


def test_each_kind_gets_the_threshold_that_suits_it():
    key = [[(0, 1), (1, 2)]]
    shifts = choose_shifts(0.3, [key], lambda least: [key if least[3] == 0.45 else []])
    assert shifts == [0, 0, 0, 0.15, 0]


def test_a_given_threshold_holds_for_every_kind(system, dev, tmp_path):
    system.save(tmp_path / "model")
    strict = open_model(tmp_path / "model").set_params(threshold=0.7)
    strict.shifts_ = [-0.1] * len(KINDS)
    scores = [link.score for one in strict.resolutions(dev) for link in one.links]
    assert 0.7 <= min(scores) < 0.75


def test_a_kind_that_training_lacks_is_still_resolved(train, dev):
    names_only = [
        one.with_chains([chain for chain in one.chains if one.words[chain[-1][0]].istitle()][:3])
        for one in train[:2]
    ]
    for classifier in ("logistic", GaussianNB()):
        assert SoonPlus(classifier=classifier).fit(names_only, dev=dev[:1]).score(dev[:1]) > 0


def test_an_ablation_scores_what_training_would(system, train, dev):
    table = ablate(clone(system), train, dev, vary={"by_kind": [False]})
    assert table.conll[0] == pytest.approx(system.score(dev))
    assert table.conll[1] != table.conll[0]


def test_a_weighted_sample_gives_the_model_of_all_the_rows():
    random = np.random.default_rng(1)
    table = {
        "match": random.random(200_000) < 0.02,
        "kind": pd.Categorical(random.choice(["a", "b"], 200_000)),
    }
    labels = random.random(200_000) < np.where(table["match"], 0.4, 0.002)
    sampled = fit_on_sample(make_learner("logistic", 0), table, labels)
    for rows in (table["match"], ~table["match"]):
        assert sampled.probability(table)[rows].mean() == pytest.approx(labels[rows].mean(), 0.03)
