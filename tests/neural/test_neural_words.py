"""`tuned`: the word ranker, what it learns from, and how its scores reach the trees."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the neural extra")

import tiny  # noqa: E402

import corefkit  # noqa: E402
from corefkit.neural.pretrained import Pretrained  # noqa: E402
from corefkit.neural.runtime import seeded  # noqa: E402
from corefkit.neural.training import Schedule, train  # noqa: E402
from corefkit.neural.words.examples import Example, Labels, Script  # noqa: E402
from corefkit.neural.words.network import WordRanker  # noqa: E402
from corefkit.syntax.analysis import analyse  # noqa: E402
from corefkit.systems import adapt, make_system  # noqa: E402

TEXT = "Ada and Bo sold the boat because it leaked , and they knew that it was late ."
WORDS = TEXT.split()
CHAINS = [[(0, 3), (11, 12)], [(4, 6), (7, 8)], [(14, 15)]]


def labels_of(document):
    return Labels.of(analyse([document])[0], document, scheme=0, loose=1)


@pytest.fixture(scope="module")
def learned(tiny_encoder):
    """A word ranker that has learned one document by heart. It is longer than a window."""
    document = corefkit.read("sample", split="dev")[0]
    with seeded(0):
        network = WordRanker(Pretrained.open(tiny_encoder), 2, 2, 4, 32, 0.125, "float32")
    script = Script.of(network.encoder.tokenizer, analyse([document])[0])
    example = Example(script, labels_of(document))
    assert len(script.ids) > 2 * network.encoder.window
    train(network, [[example]] * 120, lambda: 0.0, Schedule(1, 0.02), "test", "nothing")
    return network, example


def test_a_coordination_is_anchored_at_its_conjunction():
    labels = labels_of(corefkit.Document("d", WORDS, [0], CHAINS))
    assert [WORDS[at] for at in np.flatnonzero(labels.chain == 0)] == ["and", "they"]
    assert (labels.before[1], labels.after[1]) == (1, 1)


def test_of_a_partly_annotated_document_only_the_marked_words_are_learned_from():
    labels = labels_of(corefkit.Document("d", WORDS, [0], CHAINS, partial=True))
    assert np.flatnonzero(labels.asks).tolist() == [1, 5, 7, 11, 14]
    assert labels.is_mention[[3, 5, 7, 14]].tolist() == [-1, -1, 1, 0]


def test_a_mention_that_is_cut_off_from_its_antecedent_is_not_learned_as_new():
    labels = labels_of(corefkit.Document("d", WORDS, [0], CHAINS)).part(4, len(WORDS))
    assert labels.asks[7 - 4] and not labels.asks[11 - 4]


def test_the_encoder_is_told_who_speaks_and_each_word_keeps_its_piece(tiny_encoder):
    tokenizer = Pretrained.open(tiny_encoder).tokenizer
    document = corefkit.Document("d", ["i", "a", "i"], [0, 2], speakers=["x", "x", "y"])
    script = Script.of(tokenizer, analyse([document])[0])
    pieces = tokenizer.convert_ids_to_tokens(script.ids.tolist())
    assert pieces == ["x", ":", "i", "a", "y", ":", "i"]
    assert script.first.tolist() == [2, 3, 6]


def test_it_learns_links_and_boundaries_and_finds_them_window_by_window(learned):
    network, (script, labels) = learned
    scores = network.scores(script, 0)
    anaphors, mentions = np.flatnonzero(labels.has_antecedent), labels.chain >= 0
    chosen = anaphors - scores.back[anaphors, 0]
    assert np.mean((chosen < anaphors) & (labels.chain[chosen] == labels.chain[anaphors])) > 0.7
    assert np.mean(scores.extents[mentions, 0, 0] == labels.before[mentions]) > 0.8
    assert np.mean((scores.mention > 0) == mentions) > 0.9


def test_only_its_own_weights_are_stored_and_merging_the_adapters_changes_no_score(
    learned, tiny_encoder
):
    network, (script, _) = learned
    assert not any("embeddings" in name for name in network.weights())
    again = WordRanker(Pretrained.open(tiny_encoder), 2, 2, 4, 32, 0.125, "float32")
    again.take_bytes(network.to_bytes())
    merged = again.for_prediction().scores(script, 0).mention
    assert merged == pytest.approx(network.scores(script, 0).mention, abs=0.11)


def test_the_trees_see_the_word_rankers_scores_and_can_be_adapted(trained):
    dev = corefkit.read("sample", split="dev")
    system = adapt(trained("tuned"), dev[:2])
    (resolution,) = system.resolutions(dev[2:])
    (why,) = system.explain(resolution, [resolution.links[0][1::-1]])
    assert "network_entity" in [item.feature for item in why.evidence]


def test_another_kind_of_encoder_is_refused(tmp_path):
    encoder = tiny.make_encoder(tmp_path, kind="distilbert", hidden_dim=32)
    documents = corefkit.read("sample", split="dev")
    with pytest.raises(corefkit.CorefkitError, match="BERT's or RoBERTa's kind"):
        make_system("tuned", encoder=encoder).fit(documents, dev=documents)
