"""`e2e`, `c2f` and `bert`: their parts on cases worked out by hand, and the whole."""

import json
import math
import os
import pickle
import shutil
from copy import copy
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import corefkit
from corefkit import CorefkitError, Document
from corefkit.systems import make_system, open_model

torch = pytest.importorskip("torch", reason="needs the neural extra")

from corefkit.neural.pretrained import Pretrained  # noqa: E402
from corefkit.neural.spans import network  # noqa: E402
from corefkit.neural.spans.passages import best_uncrossed, cuts, passages  # noqa: E402
from corefkit.neural.spans.readers import Gate, Reading, TransformerReader, word_means  # noqa: E402


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


def test_pruning_skips_spans_that_cross_a_better_one():
    spans = np.array([(1, 4), (0, 2), (3, 5), (2, 3), (1, 6), (4, 6), (0, 1)])
    kept = best_uncrossed(spans, np.array([7, 6, 5, 4, 3, 2, 1]), 4)
    assert kept.tolist() == [[1, 6], [1, 4], [2, 3], [4, 6]]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 6)), unique=True, min_size=1))
def test_a_span_is_dropped_only_if_it_crosses_a_kept_one(drawn):
    def cross(one, other):
        (a, b), (c, d) = sorted([one, other])
        return a < c < b < d

    spans = [[start, start + width] for start, width in drawn]
    kept = best_uncrossed(np.array(spans), -np.arange(len(spans)), len(spans)).tolist()
    assert not any(cross(*pair) for pair in combinations(kept, 2))
    assert all(span in kept or any(cross(span, one) for one in kept) for span in spans)


def test_a_head_is_the_weighted_mean_of_its_span():
    values, weights = torch.tensor([[4.0], [8], [0]]), torch.tensor([[1.0], [3], [4]])
    start, end = torch.tensor([[0, 2], [1, 2], [0, 3]]).T
    assert network.weighted_means(values, weights, start, end)[:, 0].tolist() == [7, 8, 3.5]


def fixed_gate(width):
    """It takes three quarters from its first vector."""
    gate = Gate(width)
    torch.nn.init.zeros_(gate.choice.weight)
    torch.nn.init.constant_(gate.choice.bias, math.log(3))
    return gate


def test_a_span_is_refined_towards_its_expected_antecedent():
    vectors, antecedents = torch.tensor([[8.0], [16], [0]]), torch.tensor([[0, 0], [0, 0], [1, 0]])
    # With a new entity at 1, the second span's odds are 1:1, and the third's 1:2:1.
    scores = torch.tensor([[0.0, 0], [1, 0], [2, 1]]).log()
    expected = network.expected_antecedents(vectors, antecedents, scores, slice(0, 3))
    assert expected[:, 0].tolist() == pytest.approx([8, 12, 10])
    assert fixed_gate(1)(vectors, expected)[:, 0].tolist() == pytest.approx([8, 15, 2.5])


def test_a_words_state_is_the_mean_of_its_pieces():
    states = torch.tensor([[1.0], [2], [4], [9], [7]])
    assert word_means(states, torch.tensor([0, 1, 1, 1, 2]))[:, 0].tolist() == [1, 5, 7]


@pytest.mark.parametrize("overlap", [False, True])
def test_segments_are_read_apart_or_joined_by_the_gate(tiny_encoder, overlap):
    pretrained, words = Pretrained.open(tiny_encoder), list("abcdef")

    def alone(start, end):
        ids = pretrained.tokenizer.convert_tokens_to_ids(words[start:end])
        return pretrained.read(torch.tensor(ids))[0][0][0, 1:-1]

    reading = Reading(
        segment=4, overlap=overlap, whole_sentences=False, standardise=False, precision="float32"
    )
    reader = TransformerReader(pretrained, reading).eval()
    expected = [alone(0, 3), alone(3, 6)]
    if overlap:
        reader.gate, first, second = fixed_gate(32), alone(0, 4), alone(2, 6)
        expected = [first[:2], 0.75 * first[2:] + 0.25 * second[:2], second[2:]]
    states, _ = reader(*passages(Document("a", words), 10))
    assert torch.allclose(states, torch.cat(expected), atol=1e-5)


def test_segments_end_with_a_sentence(tiny_encoder):
    pretrained = Pretrained.open(tiny_encoder)
    reading = Reading(segment=4, standardise=False, precision="float32")
    reader = TransformerReader(pretrained, reading).eval()
    both, _ = reader(*passages(Document("a", list("abcdef"), [0, 2]), 10))
    second, _ = reader(*passages(Document("a", list("cdef")), 10))
    assert torch.allclose(both[2:], second, atol=1e-5)


def test_speakers_names_are_written_before_their_turns_unless_the_text_has_them():
    speakers = ["Ana_Ruiz", "Ana_Ruiz", None, "Bo", "Bo", "Cy"]
    document = Document("a", ["I", "won", "Later", "Bo", "No", "Yes"], [0, 2, 5], speakers=speakers)
    script = passages(document, 10)[0].script(with_speakers=True)
    assert " ".join(script.words) == "Ana Ruiz : I won Later Bo No Cy : Yes"
    assert [script.words[at] for at in script.own] == document.words
    assert script.sentence_starts.tolist() == [0, 5, 8]


def test_cues_tell_the_same_head_and_the_same_words():
    words, spans = ["the", "Boat", "a", "boat", "the", "boat"], np.array([(0, 2), (2, 4), (4, 6)])
    codes = network.Cues.codes(words, torch.tensor([[1e-3], [1.0]] * 3), spans)
    (cues,) = network.Cues.between(codes[2:], codes[:2], torch.tensor([[2, 1]]))
    assert cues[0].tolist() == pytest.approx([1, 1, 1, -math.log(2)], abs=0.01)
    assert cues[1].tolist() == pytest.approx([1, 0.5, 0, 0], abs=0.1)


def test_only_the_upper_layers_are_tuned(trained, tiny_encoder):
    before = Pretrained.open(tiny_encoder).model.encoder.layer
    after = trained("bert").network_.reader.model.encoder.layer
    same = [
        torch.equal(one.output.dense.weight, other.output.dense.weight)
        for one, other in zip(before, after, strict=True)
    ]
    assert same == [True, False]


@pytest.mark.parametrize("name", ["e2e", "c2f", "bert"])
def test_training_is_what_earns_the_score(name, trained, dev):
    train = corefkit.read("sample", split="train")
    stalled = clone(trained(name)).set_params(epochs=1, learning_rate=1e-9, encoder_rate=1e-9)
    stalled.fit(train, dev=dev)
    assert stalled.score(dev) < 25 < trained(name).score(dev)  # 25 is the contract's floor.


def test_passages_end_with_a_sentence_and_count_from_their_own_start():
    document = Document("a", list("abcdefgh"), [0, 2, 5], [[(0, 2), (6, 7)], [(4, 6)]])
    first, second = passages(document, 5, chains=document.chains)
    assert (first.chain_of, second.chain_of, second.offset) == ({(0, 2): 0}, {(1, 2): 0}, 5)
    assert first.spans(2)[:4].tolist() == [[0, 1], [0, 2], [1, 2], [2, 3]]


@given(st.lists(st.integers(1, 40), min_size=1), st.integers(2, 30))
def test_no_passage_is_too_long_whatever_its_sentences(lengths, size):
    *starts, length = np.cumsum([0, *lengths]).tolist()
    ends = cuts(starts, length, size)
    assert (ends[0], ends[-1]) == (0, length)
    assert all(0 < end - start <= size for start, end in pairwise(ends))


@pytest.mark.parametrize("name", ["e2e", "c2f"])
def test_scoring_in_blocks_changes_nothing(name, trained, dev, monkeypatch):
    (whole,) = trained(name).resolutions(dev[:1])
    monkeypatch.setattr(network, "_ANAPHORS_AT_ONCE", 7)
    (in_blocks,) = trained(name).resolutions(dev[:1])
    assert in_blocks.chains == whole.chains == trained(name).predict(dev[:1])[0].chains
    assert np.allclose(in_blocks.candidates.scores, whole.candidates.scores, atol=1e-4)


@pytest.mark.parametrize("name", ["e2e", "c2f"])
def test_a_long_document_has_bounded_candidates_that_cross_passages(name, trained, dev):
    system, length = trained(name), len(dev[1].words)
    starts = [repeat * length + at for repeat in range(24) for at in dev[1].sentence_starts]
    (resolution,) = system.resolutions([Document("long", dev[1].words * 24, starts)])
    candidates = resolution.candidates
    distance = candidates.anaphors - candidates.antecedents
    assert distance.min() > 0 and distance.max() <= 1500 < len(candidates.spans)
    assert (np.bincount(candidates.anaphors)[system.antecedents :] == system.antecedents).all()


def test_prediction_needs_no_parse(trained, dev, monkeypatch):
    system = trained("e2e")
    monkeypatch.delattr("corefkit.systems.base.analyse")
    assert system.predict(dev)[0].chains


STORY = 'She sold her boat to Dr. Lee. "Go!" he said. "She left her town." Maria missed it.'


def test_raw_text_is_parsed_only_when_names_are_wanted(trained, monkeypatch):
    resolver = corefkit.Resolver(trained("e2e"))
    with monkeypatch.context() as patch:
        patch.delattr("corefkit.syntax.analysis.parse_documents")
        result, (piped,) = resolver.predict(STORY), resolver.pipe([STORY])
    assert {"her", "She"} <= {one.text for chain in result.clusters for one in chain}
    assert [words[0] for words in result.document.sentences] == ["She", '"', '"', "Maria"]
    assert [entity.mentions for entity in result.entities] == result.clusters
    assert [one.score for one in result.explanations()] == pytest.approx(
        [link.probability for link in result.links]
    )
    assert pickle.loads(pickle.dumps(piped)) == result


def test_the_command_gives_the_same_chains_without_a_parse(trained, cli, tmp_path, monkeypatch):
    trained("e2e").save(tmp_path / "model")
    (tmp_path / "story.txt").write_text(STORY)
    command = ["predict", tmp_path / "story.txt", "--model", tmp_path / "model", "--to", "jsonl"]
    parsed = json.loads(cli(*command, "--details").out)
    monkeypatch.delattr("corefkit.syntax.analysis.parse_documents")
    assert json.loads(cli(*command).out)["clusters"] == parsed["clusters"] != []


def test_c2f_refuses_another_encoder_than_it_was_trained_over(trained, dev, tmp_path):
    other = copy(trained("c2f")).set_params(context=tiny.make_encoder(tmp_path, seed=1))
    with pytest.raises(CorefkitError, match="--set context=FOLDER"):
        other.predict(dev)


def test_a_tuned_model_holds_its_encoder(tiny_encoder, dev, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    settings = tiny.settings("bert", folder) | {"overlap": True, "epochs": 2}
    system = make_system("bert", **settings).fit(dev[:1], dev=dev[:1])
    system.save(tmp_path / "model")
    before = Pretrained.open(tiny_encoder).fingerprint
    shutil.rmtree(folder)
    stored = open_model(tmp_path / "model")
    assert stored.network_.reader.pretrained.fingerprint != before
    one, other = (next(model.resolutions(dev[:1])).candidates for model in (system, stored))
    assert np.array_equal(one.scores, other.scores)


def test_only_a_transformer_learns_another_language(tiny_encoder):
    text = "Die alte Frau verkaufte ihr kleines Boot , weil sie nicht mehr segeln konnte ."
    german = [Document("de", text.split(), [0], [[(0, 3), (4, 5), (9, 10)]])]
    with pytest.raises(CorefkitError, match="another language"):
        make_system("e2e").fit(german, dev=german)
    settings = tiny.settings("bert", tiny_encoder) | {"epochs": 1}
    system = make_system("bert", **settings).fit(german, dev=german)
    assert system.predict(german)[0].words == text.split()


def test_a_switch_takes_only_true_or_false(dev):
    with pytest.raises(CorefkitError, match="overlap must be true or false"):
        make_system("bert", overlap="no").fit(dev, dev=dev)


def test_partial_annotation_is_refused(dev):
    with pytest.raises(CorefkitError, match="whole annotation"):
        make_system("e2e").fit([replace(dev[0], partial=True)], dev=dev)


@pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="takes minutes: set SLOW_TESTS=1")
@pytest.mark.parametrize("name", ["e2e", "c2f", "bert"])
def test_at_default_settings_it_learns_two_documents_by_heart(name):
    two = corefkit.read("sample", split="train")[:2]
    assert make_system(name, epochs=80).fit(two, dev=two).score(two) > 60
