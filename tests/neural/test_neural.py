"""The neural extra: its encoder, its training loop, `hybrid` and `clark-manning`."""

import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny
import weightless

import corefkit
from corefkit import CorefkitError, Document
from corefkit.errors import CorefkitWarning
from corefkit.files import cache_folder
from corefkit.syntax.analysis import analyse
from corefkit.systems import explain_links, make_system, open_model

torch = pytest.importorskip("torch", reason="needs the neural extra")

from corefkit.neural import encoder, training  # noqa: E402
from corefkit.neural.pretrained import Pretrained  # noqa: E402
from corefkit.neural.runtime import seeded  # noqa: E402
from corefkit.neural.training import marginal_loss  # noqa: E402


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, but for the spaCy pipeline."""
    folder = tmp_path / "cache"
    folder.mkdir()
    (folder / "pipelines").symlink_to(cache_folder() / "pipelines")
    monkeypatch.setenv("COREFKIT_CACHE", str(folder))
    return folder


def chains(system, documents):
    return [document.chains for document in system.predict(documents)]


def test_the_marginal_likelihood_sums_the_right_options():
    # With "none" at 1, the odds are 1:2:3:4, then 1:1:2, then 1 alone.
    scores = torch.tensor([[2.0, 3, 4], [1, 2, 0], [0, 0, 0]]).log()
    right = torch.tensor([[1, 0, 1], [0, 0, 0], [0, 0, 0]]).bool()
    assert marginal_loss(scores, right).item() == pytest.approx(-math.log(6 / 10 * 1 / 4))


def test_vectors_and_attention_are_the_encoders_own(tiny_encoder):
    words = ["Zq", "sold", "her", "boat", "."]
    (tokens,) = analyse([Document("a", words)])
    encoded = encoder.Encoder(tiny_encoder).encode(
        replace(tokens, tags=["NNP", "VBD", "PRP$", "NN", "."])
    )
    pretrained = Pretrained.open(tiny_encoder, attention=True)
    pieces = pretrained.splitter.split(words)
    output, _ = pretrained.read(torch.tensor(pieces.ids), output_attentions=True)
    # After [CLS], the first word has two pieces.
    expected = output[0][0, 1:3].mean(0).detach().numpy()
    assert encoded.vectors[0, 32:] == pytest.approx(expected, abs=0.01)
    her = 1 + pieces.word.tolist().index(2)
    weights = torch.cat(output.attentions, dim=1)[0, :, her, 1:3].sum(1).detach().numpy()
    to_name, to_verb = (encoded.attention_of(np.array([2, 2]), np.array([0, 1])) / 255) ** 2
    assert to_name == pytest.approx(weights, abs=0.005)
    assert not to_verb.any()


@pytest.mark.parametrize(
    ("kind", "special", "attention_heads"),
    [
        ("roberta", {}, 6),  # Its first positions are reserved.
        ("distilbert", {"hidden_dim": 32}, 6),
        ("convbert", {"embedding_size": 32}, 3),  # Half of its heads are convolutions.
        ("longformer", {"attention_window": 16}, 0),
    ],
)
def test_other_kinds_of_encoder_read_a_full_window(kind, special, attention_heads, tmp_path):
    sizes = {"num_hidden_layers": 4, "intermediate_size": 32, "max_position_embeddings": 66}
    folder = tiny.make_encoder(tmp_path, kind=kind, **sizes | special)
    (tokens,) = analyse([Document("a", ["boat"] * Pretrained.open(folder).window)])
    encoded = encoder.Encoder(folder).encode(tokens)
    assert encoded.vectors.shape == (len(tokens), 64) and encoded.vectors.any(axis=1).all()
    assert encoded.attention.shape == (len(encoded.pairs), attention_heads)


def test_an_encoder_whose_attention_is_local_is_used_without_it(dev, tmp_path):
    folder = tiny.make_encoder(tmp_path, kind="longformer", attention_window=8, intermediate_size=8)
    system = make_system("hybrid", **tiny.settings("hybrid", folder)).fit(dev[:2], dev=dev[:1])
    assert system.score(dev[:1]) > 30


@pytest.mark.parametrize("precision", ["bfloat16", "int8", "auto"])
def test_a_lower_precision_gives_nearly_the_same_vectors(precision, tiny_encoder, dev):
    (tokens,) = analyse(dev[:1])
    exact, quick = (encoder.Encoder(tiny_encoder, precision=one) for one in ("float32", precision))
    assert quick.fingerprint == exact.fingerprint
    difference = abs(quick.encode(tokens).vectors - exact.encode(tokens).vectors).max()
    assert difference < 0.02
    assert difference > 0 or precision != "bfloat16"


def test_an_encoder_that_lacks_weights_is_refused(tiny_encoder, tmp_path):
    from safetensors.torch import load_file, save_file

    file = shutil.copytree(tiny_encoder, tmp_path / "holed") / "model.safetensors"
    weights = {key: one for key, one in load_file(file).items() if "layer.0.output" not in key}
    save_file(weights, file, metadata={"format": "pt"})
    with pytest.raises(CorefkitError, match=r"lacks 4 of its weights, such as .*layer\.0\.output"):
        Pretrained.open(str(file.parent))


def test_encodings_of_shared_layers_are_cached_by_depth(cache, tmp_path):
    sizes = {"num_hidden_layers": 4, "intermediate_size": 32, "embedding_size": 16}
    folder = tiny.make_encoder(tmp_path / "albert", kind="albert", **sizes)
    shallow, deep = (encoder.Encoder(folder, depth) for depth in (0.25, 1.0))
    assert shallow.fingerprint == deep.fingerprint
    first, second = (one.word_vectors(["the", "boat"], keep=True) for one in (shallow, deep))
    assert not np.array_equal(first, second)


def test_an_encoder_without_its_tokenizer_is_refused_by_that_cause(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(CorefkitError, match="tokenizer's files are missing"):
        Pretrained.open(str(tmp_path / "bare"))


def test_a_corpus_is_encoded_once_and_raw_text_is_never_kept(trained, dev, cache, monkeypatch):
    system = trained("hybrid")
    shutil.rmtree(cache / "encodings", ignore_errors=True)  # If it was trained just now.
    result = corefkit.Resolver(system).predict("Ada sold her boat. She missed it.")
    assert result.clusters
    assert not list(cache.glob("encodings/*/*"))
    first = chains(system, dev)
    entries = list(cache.glob("encodings/*/*"))
    assert len(entries) == len(dev)
    entries[0].write_bytes(b"damaged")
    assert chains(system, dev) == first
    monkeypatch.delattr(Pretrained, "read")
    assert chains(system, dev) == first


def test_a_long_document_is_read_in_windows(trained, dev, monkeypatch):
    lengths, read = [], Pretrained.read

    def counting(self, ids, **wanted):
        lengths.append(len(ids))
        return read(self, ids, **wanted)

    system = trained("hybrid")
    monkeypatch.setattr(Pretrained, "read", counting)
    (found,) = system.predict([Document("long", dev[1].words * 8)])
    assert max(lengths) <= 128 < sum(lengths) / 10
    assert found.mention_spans[-1][0] > len(found.words) - 50


def test_the_networks_score_is_evidence_for_a_link(trained, dev):
    explanations = explain_links(trained("hybrid"), dev[0])
    shares = [one.to_frame().set_index("feature").contribution["network"] for one in explanations]
    assert any(shares)


def test_a_model_needs_the_encoder_that_it_was_trained_with(trained, tiny_encoder, dev, tmp_path):
    trained("hybrid").save(tmp_path / "model")
    assert len(list(tmp_path.glob("model/*.safetensors"))) == 6
    model = open_model(tmp_path / "model")
    moved = str(shutil.copytree(tiny_encoder, tmp_path / "moved"))
    assert chains(model.set_params(encoder=moved), dev) == chains(trained("hybrid"), dev)
    with pytest.raises(CorefkitError, match="other weights"):
        model.set_params(encoder=tiny.make_encoder(tmp_path / "other", seed=1)).predict(dev)


@pytest.mark.parametrize(
    ("model", "evidence", "values"),
    [
        ("v1-hybrid", "network", [-1.6, -1.72, -2.3]),
        ("v1-clark-manning", "network", [-1.99, -1.99, -1.98]),
        ("v1-e2e", "pair", [0.867, 3.414, -0.806]),
        ("v1-c2f", "pair", [2.325, 3.912, 2.405]),
        ("v1-bert", "pair", [-1.0, -0.48, -0.539]),
    ],
)
def test_a_stored_network_scores_as_it_did_at_release(
    model, evidence, values, tmp_path, monkeypatch
):
    stored = Path(__file__).parents[1] / "data" / "models" / "weightless"
    monkeypatch.chdir(tmp_path)  # The hybrid model names its encoder by a relative path.
    weightless.fill(stored / "encoder", Path("encoder"))
    system = open_model(weightless.fill(stored / model, Path(model)))
    words = ["Maria", "Lopez", "sold", "her", "boat", ",", "and", "she", "missed", "it", "."]
    document = Document("a", words, chains=[[(0, 2), (3, 4), (7, 8)], [(3, 5), (9, 10)]])
    (resolution,) = system.set_params(gold_mentions=True).resolutions([document])
    explanations = system.explain(resolution, [(0, 2), (0, 3), (1, 4)])
    found = [one.to_frame().set_index("feature").value[evidence] for one in explanations]
    assert found == pytest.approx(values, abs=0.015)


class Line(training.Network):
    def __init__(self):
        super().__init__()
        with seeded(0):
            self.layers = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Dropout(0.5))

    def loss(self, example, epoch):
        return (self.layers(torch.tensor([example])).sum() - 3 * example) ** 2


def run(scores, epochs=4):
    """Train with these scores on dev. Returns the network and each epoch's weights."""
    network, seen = Line(), []

    def validate():
        seen.append(network.to_bytes())
        if len(seen) > len(scores):
            raise KeyboardInterrupt
        return scores[len(seen) - 1]

    with training.resumable("test") as checkpoints:
        schedule = training.Schedule(epochs, 0.1, patience=2, checkpoints=checkpoints)
        training.train(network, [1.0, 2.0, 3.0], validate, schedule, "Line", "score")
    return network.to_bytes(), seen


def test_training_stops_early_and_keeps_the_best_epoch(cache):
    weights, seen = run([1, 5, 4, 3, 9, 9], epochs=6)
    assert len(set(seen)) == 4
    assert weights == seen[1]


def test_an_interrupted_training_ends_as_if_it_never_stopped(cache):
    whole, _ = run([1, 2, 3, 4])
    with pytest.raises(KeyboardInterrupt):
        run([1])
    resumed, seen = run([2, 3, 4])
    assert (resumed, len(seen)) == (whole, 3)
    assert not list(cache.glob("checkpoints/*"))


def test_a_damaged_checkpoint_is_reported_and_passed_over(cache):
    with pytest.raises(KeyboardInterrupt):
        run([1])
    (checkpoint,) = cache.glob("checkpoints/*/*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    with pytest.warns(CorefkitWarning, match="starts again"):
        assert len(run([1, 2, 3, 4])[1]) == 4


def test_training_leaves_the_callers_random_numbers_alone(cache):
    before = torch.get_rng_state()
    run([1, 2, 3, 4])
    assert torch.equal(before, torch.get_rng_state())


def test_the_train_command_goes_on_after_an_interruption(cli, cache, tmp_path, monkeypatch):
    model, step = tmp_path / "model", training._step
    command = ["train", "sample", "--out", model, "--system", "clark-manning", "--epochs", 2]

    def interrupted(network, optimizer, example, epoch):
        if epoch:
            raise KeyboardInterrupt
        return step(network, optimizer, example, epoch)

    with monkeypatch.context() as patch:
        patch.setattr(training, "_step", interrupted)
        assert cli(*command).status != 0
    again = cli(*command, "--device", "cpu")
    assert again.status == 0
    assert "going on after epoch 1" in again.err and "epoch 2 of 2: loss" in again.err
    assert open_model(model).device == "auto"
    scores = cli("eval", "sample", "--model", model, "--device", "cpu", "--json")
    assert json.loads(scores.out)["conll"] > 20
    assert "feed-forward" in cli("describe", model).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "cuda:99"], "cannot use the device cuda:99"),
        (["--device", "abacus"], "cannot use the device abacus"),
        (["--set", "encoder=/no/such/folder"], "/no/such/folder cannot be opened"),
        (["--set", "folds=0"], "folds must be a whole number"),
        (["--set", "learning_rate=fast"], "learning_rate must be a number"),
    ],
)
def test_a_bad_setting_gets_one_message(cli, tmp_path, options, message):
    outcome = cli("train", "sample", "--system", "hybrid", "--out", tmp_path / "model", *options)
    assert outcome.status == 2
    assert message in outcome.err


def test_it_learns_from_little_and_from_partial_annotation(tiny_encoder, dev):
    train = [dev[0], Document("empty", []), replace(dev[1], partial=True)]
    system = make_system("hybrid", **tiny.settings("hybrid", tiny_encoder)).fit(train, dev=dev[:1])
    assert system.score(dev[:1]) > 30
