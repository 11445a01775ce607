"""`tuned`: the word ranker, what it learns from, and how its scores reach the trees."""

import sys
from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load

torch = pytest.importorskip("torch", reason="needs the neural extra")

import tiny  # noqa: E402

import corefkit  # noqa: E402
from corefkit.encoder.published import Published  # noqa: E402
from corefkit.encoder.session import Recipe, Session  # noqa: E402
from corefkit.formats import write  # noqa: E402
from corefkit.neural.pretrained import Pretrained  # noqa: E402
from corefkit.neural.runtime import seeded  # noqa: E402
from corefkit.neural.training import Schedule, train  # noqa: E402
from corefkit.neural.words.examples import Example, Labels, Script  # noqa: E402
from corefkit.neural.words.network import WordRanker  # noqa: E402
from corefkit.neural.words.scores import (  # noqa: E402
    CANDIDATES,
    HOPELESS,
    LEAST_COARSE,
    REACH,
    SPAN,
)
from corefkit.syntax.analysis import analyse  # noqa: E402
from corefkit.systems import adapt, make_system, open_model  # noqa: E402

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
    [tokens] = analyse([document])
    example = Example(Script.of(network.encoder.splitter, tokens), labels_of(document))
    assert len(example.script.ids) > 2 * network.encoder.window
    train(network, [[example]] * 120, lambda: 0.0, Schedule(1, 0.02), "test", "nothing")
    return network, tokens, example.labels


def system_of(network, precision):
    folder = network.model.name_or_path
    system = make_system("tuned", encoder=folder, depth=1.0, precision=precision)
    system.weights_, system.encoder_ = network.to_bytes(), Published(folder, 1.0).fingerprint
    return system


def text_of(words):
    return SimpleNamespace(words=words, speakers=None, paragraph_starts=[])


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
    encoder = Pretrained.open(tiny_encoder)
    document = corefkit.Document("d", ["i", "a", "i"], [0, 2], speakers=["x", "x", "y"])
    script = Script.of(encoder.splitter, analyse([document])[0])
    pieces = encoder.tokenizer.convert_ids_to_tokens(script.ids.tolist())
    assert pieces == ["[SEP]", "x", ":", "i", "a", "[SEP]", "y", ":", "i"]
    assert script.first.tolist() == [3, 4, 8]


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_it_learns_links_and_boundaries_and_finds_them_window_by_window(learned, precision):
    network, tokens, labels = learned
    [scores] = system_of(network, precision).word_scores([tokens], [0])
    anaphors, mentions = np.flatnonzero(labels.has_antecedent), labels.chain >= 0
    chosen = anaphors - scores.back[anaphors, 0]
    assert np.mean((chosen < anaphors) & (labels.chain[chosen] == labels.chain[anaphors])) > 0.7
    assert np.mean(scores.extents[mentions, 0, 0] == labels.before[mentions]) > 0.8
    assert np.mean((scores.mention > 0) == mentions) > 0.9


@torch.no_grad()
def test_prediction_gives_the_scores_of_pytorchs_forward_pass(learned):
    network, tokens, _ = learned
    text = text_of(tokens.words * 5)
    assert len(text.words) > REACH + SPAN + network.encoder.window  # Early words are forgotten.
    [found] = system_of(network, "float32").word_scores([text], [1])

    states = network._states([Script.of(network.encoder.splitter, text)])
    scheme = torch.ones_like(states.form)
    hidden, mention = network._mentions(states, scheme)
    rows = (mention[:, 0] > HOPELESS + 0.1).nonzero()[:, 0]
    seeking, coarse = network._coarse(states, mention, scheme, rows)
    coarse, offered = coarse.topk(CANDIDATES)
    coarse[coarse <= LEAST_COARSE] = -torch.inf
    links, best = (coarse + network._fine(states, hidden, seeking, rows, offered)).topk(8)
    extents = network._extents(states, scheme, rows).topk(4).values
    for scores, expected in (
        (found.mention, mention[:, 0]),
        (found.links[rows], links),
        (found.extent_scores[rows], extents),
    ):
        assert np.mean(abs(scores - expected.clamp(min=HOPELESS).numpy()) < 0.08) > 0.999
    back = (rows[:, None] - offered.gather(1, best)) * (links > HOPELESS)
    assert np.mean(found.back[rows] == back.numpy()) > 0.99


def test_a_texts_scores_do_not_depend_on_its_batch(learned):
    network, tokens, _ = learned
    words, system = tokens.words, system_of(network, "int8")
    texts = [text_of(one) for one in ([], words, *(words[at : at + 9] for at in range(40)))]
    schemes = [at % 2 for at in range(len(texts))]
    for text, scheme, found in zip(texts, schemes, system.word_scores(texts, schemes), strict=True):
        assert all(map(np.array_equal, found, system.word_scores([text], [scheme])[0]))


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_each_kind_of_encoder_runs_as_it_does_in_pytorch(kind, tmp_path):
    sizes = {"intermediate_size": 48, "max_position_embeddings": 66, "initializer_range": 0.2}
    folder = tiny.make_encoder(tmp_path, kind=kind, num_hidden_layers=3, **sizes)
    published, pretrained = Published(folder, 0.7), Pretrained.open(folder, 0.7)
    assert published.window == pretrained.window
    ids = np.arange(4, 4 + published.window)
    output, own = pretrained.read(torch.tensor(ids))
    recipe = Recipe(published, {}, attended=0)
    for graph, error in ((recipe.float32(), 1e-5), (recipe.int8(), 0.03)):
        [states] = Session(published, graph, threads=1).run(ids[None])
        assert abs(states - output[0][:, own].detach().numpy()).mean() < error


def test_only_its_own_weights_are_stored_and_another_encoder_is_refused(learned, tmp_path):
    network, tokens, _ = learned
    assert not any("embeddings" in name for name in network.weights())
    system = system_of(network, "int8").set_params(encoder=tiny.make_encoder(tmp_path, seed=1))
    with pytest.raises(corefkit.CorefkitError, match="other weights"):
        system.word_scores([tokens], [0])


@pytest.mark.parametrize("trend", [1, -1], ids=["helps", "harms"])
def test_adapting_goes_on_from_the_word_rankers_weights_if_that_helps(
    trained, cli, tmp_path, monkeypatch, trend
):
    base = trained("tuned")
    base.save(tmp_path / "base")
    write(corefkit.read("sample", split="dev")[:2], tmp_path / "mine.conll")
    # The sample is too easy to show a gain. In a fold, the trial is scored before the base.
    scores = cycle([trend, -trend] * 2 + [-trend, trend])
    monkeypatch.setattr("corefkit.systems.ranking.adaptation._f1", lambda *_: next(scores))
    options = ["--from", tmp_path / "base", "--out", tmp_path / "new", "--epochs", 3, "--seed", 1]
    outcome = cli("train", tmp_path / "mine.conll", *options)
    assert outcome.status == 0 and "epoch 3 of 3" in outcome.err
    old, new = (load(one.weights_)["pair.weight"] for one in (base, open_model(tmp_path / "new")))
    assert np.array_equal(old, new) == (trend < 0)
    assert np.corrcoef(old.ravel(), new.ravel())[0, 1] > 0.9


def test_without_pytorch_only_the_trees_are_adapted(trained, monkeypatch):
    base, dev = trained("tuned"), corefkit.read("sample", split="dev")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.warns(corefkit.CorefkitWarning, match="Only the trees .* neural extra"):
        system = adapt(base, dev[:2])
    assert system.weights_ == base.weights_
    (resolution,) = system.resolutions(dev[2:])
    (why,) = system.explain(resolution, [resolution.links[0][1::-1]])
    assert "network_entity" in [item.feature for item in why.evidence]


def test_another_kind_of_encoder_is_refused(tmp_path):
    encoder = tiny.make_encoder(tmp_path, kind="distilbert", hidden_dim=32)
    documents = corefkit.read("sample", split="dev")
    with pytest.raises(corefkit.CorefkitError, match="BERT's or RoBERTa's kind"):
        make_system("tuned", encoder=encoder).fit(documents, dev=documents)
