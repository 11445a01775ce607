"""Training on several corpora, choosing their conventions, and adapting a model to a new domain."""

import shutil
from dataclasses import replace

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.evaluation import cross_validate, score
from corefkit.formats import write
from corefkit.systems import adapt, make_system, open_model
from corefkit.systems.ranking import adaptation
from corefkit.systems.ranking.pipeline import Pipeline


def bare(document):
    """Other conventions: a mention leaves out its article."""

    def trimmed(start, end):
        return start + (document.words[start].lower() in ("the", "a", "an")), end

    return document.with_chains([trimmed(*span) for span in chain] for chain in document.chains)


def share_with_articles(system, documents):
    firsts = [
        one.words[a].lower() for one in system.predict(documents) for a, _ in one.mention_spans
    ]
    return sum(word in ("the", "a", "an") for word in firsts) / len(firsts)


@pytest.fixture(scope="module")
def train():
    return corefkit.read("sample", split="train")


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


@pytest.fixture
def bare_corpus(train, tmp_path):
    (tmp_path / "bare").mkdir()
    write([bare(one) for one in train[7:]], tmp_path / "bare" / "all.jsonl")
    return tmp_path / "bare"


def test_one_model_follows_either_corpus(cli, bare_corpus, dev, tmp_path):
    command = ["train", "sample", bare_corpus, "--system", "ranker", "--set", "rounds=20"]
    assert cli(*command, "--out", tmp_path / "model").status == 0
    system = open_model(tmp_path / "model")
    assert share_with_articles(system, dev) > 0.15
    assert share_with_articles(system.set_params(scheme="bare"), dev) < 0.08
    outcome = cli("eval", "sample", "--model", tmp_path / "model", "--scheme", "litbank")
    assert outcome.status == 2 and "trained on: sample, bare" in outcome.err


def test_each_corpus_needs_a_name(cli, bare_corpus, tmp_path):
    outcome = cli("train", "sample", bare_corpus, "--corpus-names", "one", "--out", tmp_path / "m")
    assert outcome.status == 2 and "each of the 2 corpora" in outcome.err


def test_folders_of_one_name_are_not_pooled(cli, bare_corpus, tmp_path):
    twin = shutil.copytree(bare_corpus, tmp_path / "other" / "bare")
    outcome = cli("train", bare_corpus, twin, "--out", tmp_path / "m")
    assert outcome.status == 2 and "--corpus-names" in outcome.err


def test_mixed_conventions_are_never_pooled_in_silence(train, dev):
    with pytest.warns(CorefkitWarning, match="cannot tell corpora apart"):
        make_system("soon").fit([*train[:2], replace(train[2], corpus="other")], dev=dev[:1])
    full = [one.with_chains([span] for span in one.mention_spans) for one in dev]
    with pytest.warns(CorefkitWarning, match="seem to come from two corpora"):
        make_system("soon").fit([*dev, *full], dev=dev[:1])


def test_the_bundled_model_knows_litbanks_conventions():
    text = "Anna walked to the village. A farmer waved at her."

    def chains(**settings):
        return [[one.text for one in c] for c in corefkit.load(**settings).predict(text).clusters]

    assert chains() == [["Anna", "her"]]
    assert chains(scheme="litbank") == [["Anna", "her"], ["the village"], ["A farmer"]]


def test_an_adapted_model_learns_the_new_conventions(cli, bare_corpus, dev, tmp_path):
    assert cli("train", bare_corpus, "--from", "default", "--out", tmp_path / "model").status == 0
    keys = [bare(one) for one in dev]
    before, after = (
        score(keys, open_model(model).predict(keys)).conll
        for model in ("default", tmp_path / "model")
    )
    assert after > before + 5


def test_adapting_leaves_the_main_conventions_only_where_singletons_show_others(train, monkeypatch):
    # LitBank's conventions score more here, as they may by chance on a few documents.
    monkeypatch.setattr(adaptation, "_score", lambda system, _: system.scheme == "litbank")
    monkeypatch.setattr(Pipeline, "adapt", lambda *_: None)
    base, linked = open_model("default"), [bare(one) for one in train[:2]]
    linked = [one.with_chains([chain for chain in one.chains if chain[1:]]) for one in linked]
    alone = [
        one.with_chains([*one.chains, *([(at, at + 9)] for at in range(20))]) for one in linked
    ]
    assert list(adapt(base, linked).schemes_.values()) == [None]
    assert list(adapt(base, alone).schemes_.values()) == ["litbank"]


@pytest.mark.parametrize("harmed", [range(3), range(2, 3)], ids=["every fold", "the last fold"])
def test_trees_that_lose_a_fold_are_not_kept(train, dev, monkeypatch, caplog, harmed):
    documents = [bare(one) for one in train[:3]]
    keys, run = {one.name: one.chains for one in documents}, Pipeline.run

    def perfect_or_harmful(pipeline, tokens, threshold):
        found = run(pipeline, tokens, threshold)
        if hasattr(pipeline, "learned_from"):
            assert tokens.name not in pipeline.learned_from
            is_harmed = tokens.name not in keys or list(keys).index(tokens.name) in harmed
            found.chains = [] if is_harmed else keys[tokens.name]
        return found

    def learn(pipeline, annotated, seed):
        pipeline.learned_from = [one.name for _, one in annotated]

    monkeypatch.setattr(Pipeline, "adapt", learn)
    monkeypatch.setattr(Pipeline, "run", perfect_or_harmful)
    base = open_model("default")
    assert adapt(base, documents).predict(dev[:1]) == base.predict(dev[:1])
    assert "predicts as its base does" in caplog.text


def test_adapting_leaves_the_base_alone_and_refuses_what_it_cannot_do(train, dev):
    base = open_model("default")
    expected = base.predict(dev[:1])
    adapted = adapt(base, [bare(one) for one in train[:3]])
    with pytest.warns(CorefkitWarning, match="adaptation is not measured"):
        cross_validate(adapted.set_params(rounds=5), train[:4], dev[:1])
    assert base.predict(dev[:1]) == expected
    with pytest.raises(CorefkitError, match="two documents or more"):
        adapt(base, train[:1])
    with pytest.raises(CorefkitError, match="sieve model cannot be adapted"):
        adapt(open_model("sieve"), train)
