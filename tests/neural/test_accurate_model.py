"""The bundled `accurate` model, with the real encoder, which is fetched on the first run.

CI runs this first with no PyTorch installed.
"""

import json
import sys

import pytest

import corefkit
from corefkit.evaluation import conll_f1
from corefkit.files import downloads_forbidden
from corefkit.systems.store import BUNDLED

# Only meaning tells that the bridge was closed, and not the council or the storm.
TEXT = "The council inspected the bridge after the storm. Engineers said that it could collapse."


@pytest.fixture(scope="module")
def resolver():
    if downloads_forbidden():
        pytest.skip("needs its encoder from the Hugging Face hub")
    return corefkit.load("accurate")


def test_its_weights_are_small_and_its_encoder_is_pinned():
    assert sum(file.stat().st_size for file in (BUNDLED / "accurate").iterdir()) < 12_000_000
    manifest = json.loads((BUNDLED / "accurate" / "manifest.json").read_text())
    assert len(manifest["settings"]["encoder"].partition("@")[2]) == 40


def test_only_training_one_needs_the_extra_and_says_how_to_get_it(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    outcome = cli("train", "sample", "--system", "tuned", "--out", tmp_path / "model")
    assert outcome.status == 2 and "[neural]" in outcome.err and "whl/cpu" in outcome.err


def test_it_resolves_by_meaning_and_explains(resolver):
    result = resolver.predict(TEXT)
    assert result.resolved_text().endswith("that the bridge could collapse.")
    (why,) = result.explanations()
    assert why.linked and "network" in [item.feature for item in why.evidence]


def test_the_command_and_the_component_take_it(resolver, cli, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    command = ["predict", tmp_path / "a.txt", "--model", "accurate"]
    expected = resolver.predict(TEXT).resolved_text()
    assert cli(*command, "--to", "resolved").out == expected
    assert "the bridge" in cli(*command, "--to", "html").out
    nlp = corefkit.load().nlp
    nlp.add_pipe("corefkit", config={"model": "accurate"})
    assert nlp(TEXT)._.resolved_text == expected


def test_it_scores_well_on_the_sample_in_any_precision(resolver):
    dev = corefkit.read("sample", split="dev")
    quick, exact = (
        [one.chains for one in model.system.predict(dev)]
        for model in (resolver, corefkit.load("accurate", precision="float32"))
    )
    assert conll_f1([one.chains for one in dev], exact, "drop") > 70
    assert conll_f1(exact, quick) > 90
