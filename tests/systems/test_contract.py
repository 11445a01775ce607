"""What every system promises."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.special import expit
from sklearn.base import clone

import corefkit
from corefkit import CorefkitError, Document
from corefkit.corpora import SAMPLE
from corefkit.evaluation import score
from corefkit.systems import make_system, open_model
from corefkit.systems.catalogue import NEURAL, TRAINED, UNTRAINED

PRONOUNS_ONLY = ("hobbs", "centering", "cogniac")
# These have no parser, and must learn what a mention is from the sample's 3,000 words.
SPAN_RANKERS = ("e2e", "c2f", "bert", "word-ranker")

pytestmark = pytest.mark.parametrize("name", [*TRAINED, *UNTRAINED])


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


def chains(documents):
    return [document.chains for document in documents]


def test_it_finds_many_of_the_right_links(name, trained, dev):
    scores = score(dev, trained(name).predict(dev), singletons="drop")
    assert scores.conll > (10 if name in PRONOUNS_ONLY else 25 if name in SPAN_RANKERS else 30)


def test_predictions_keep_the_documents_and_hold_each_span_once(name, trained, dev):
    for key, response in zip(dev, trained(name).predict(dev), strict=True):
        assert replace(response, chains=key.chains) == key
        spans = [span for chain in response.chains for span in chain]
        assert len(spans) == len(set(spans))
        assert all(0 <= start < end <= len(key.words) for start, end in spans)


def test_gold_chains_make_no_difference(name, trained, dev):
    misleading = [document.with_chains([[(0, 1), (5, 6)]]) for document in dev]
    assert chains(trained(name).predict(misleading)) == chains(trained(name).predict(dev))


def test_a_document_is_resolved_the_same_alone(name, trained, dev):
    assert trained(name).predict(dev[1:2])[0].chains == trained(name).predict(dev)[1].chains


def test_documents_with_next_to_nothing_in_them(name, trained):
    documents = [Document("a", []), Document("b", ["."]), Document("c", ["She", "left"])]
    assert chains(trained(name).predict(documents)) == [[], [], []]


def test_gold_mentions_are_the_only_mentions(name, trained, dev):
    system = pickle.loads(pickle.dumps(trained(name))).set_params(gold_mentions=True)
    for key, response in zip(dev, system.predict(dev), strict=True):
        assert response.chains
        assert set(response.mention_spans) <= set(key.mention_spans)


def test_a_stored_model_predicts_the_same_and_holds_no_pickle(name, trained, dev, tmp_path):
    trained(name).save(tmp_path / "model")
    assert not list(tmp_path.glob("model/*.joblib"))
    assert chains(open_model(tmp_path / "model").predict(dev)) == chains(trained(name).predict(dev))


def test_the_commands_take_its_stored_model(name, trained, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained(name).save("model")
    Path("story.txt").write_text("Maria Lopez sold her boat. She missed it.")
    key = SAMPLE / "dev" / "news_museum.conll"
    for *command, out in (
        ["predict", "story.txt", "--model", "model", "story.html"],
        ["predict", key, "--model", "model", "response.conll"],
        ["errors", key, "--model", "model", "--errors-only", "errors.html"],
        ["compare", key, "model", "response.conll", "scores.json"],
    ):
        assert cli(*command, "--out", out).status == 0
    assert "Lopez" in Path("story.html").read_text()
    assert Path("errors.html").exists()
    of_model, of_file = json.loads(Path("scores.json").read_text())
    assert of_model["conll"] == of_file["conll"]
    assert cli("describe", "model").out


def test_every_link_is_explained_with_its_own_score(name, trained, dev):
    system = trained(name)
    (resolution,) = system.resolutions(dev[:1])
    links = resolution.links
    explanations = system.explain(resolution, [(link.antecedent, link.anaphor) for link in links])
    assert links
    for link, explanation in zip(links, explanations, strict=True):
        assert explanation.linked and explanation.reason
        assert explanation.score == pytest.approx(link.score, abs=1e-4)
        assert 0 <= link.score <= 1


def test_a_pair_that_was_not_linked_is_explained(name, trained, dev):
    system = trained(name)
    (resolution,) = system.resolutions(dev[:1])
    linked = {(link.antecedent, link.anaphor) for link in resolution.links}
    last = len(resolution.mentions) - 1
    pair = next((row, last) for row in range(last) if (row, last) not in linked)
    (explanation,) = system.explain(resolution, [pair])
    assert not explanation.linked
    assert "not linked" in str(explanation)


def test_a_clone_has_the_settings_and_nothing_learned(name, trained, dev):
    copy = clone(trained(name))
    assert copy.get_params() == trained(name).get_params()
    if name in TRAINED:
        with pytest.raises(CorefkitError, match="not trained"):
            copy.predict(dev)


def test_an_unknown_setting_is_refused(name):
    if name in NEURAL:
        pytest.importorskip("torch", reason="needs the neural extra")
    with pytest.raises(CorefkitError, match="no setting colour"):
        make_system(name, colour="red")


def test_contributions_add_up_to_the_score(name, trained, dev):
    if name not in (
        "soon",
        "soon-plus",
        "ng-cardie",
        "ranker",
        "entity",
        "hybrid",
        "tuned",
        *SPAN_RANKERS,
    ):
        pytest.skip("its scores are not sums of contributions")
    system = trained(name)
    (resolution,) = system.resolutions(dev[:1])
    pairs = [(link.antecedent, link.anaphor) for link in resolution.links]
    if name != "word-ranker":  # It keeps the scores of only a few candidates.
        pairs += [(0, 5), (3, 9)]
    for one in system.explain(resolution, pairs):
        log_odds = one.baseline + sum(item.contribution for item in one.evidence)
        assert expit(log_odds) == pytest.approx(one.score, abs=1e-4)
