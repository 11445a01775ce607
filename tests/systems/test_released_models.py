"""A model that any release stored opens, and predicts on whole documents what it did then.

Under today's format that means the same chains and scores. An older model reads a few columns
that have been mended since, and a pair that its ranker linked is now explained by the ranker and
not by the cluster model. So it is held to nearly the same.
"""

import json

import numpy as np
import pytest
import released

from corefkit.evaluation import conll_f1
from corefkit.systems.store import FORMAT_VERSION

# The last digits of spaCy's vectors differ between processors.
TOLERANCE = 0.01


def recorded(name):
    return json.loads((released.RECORDS / f"{name}.json").read_text())


def fixtures(folder):
    return sorted(path.name for path in folder.glob("v*"))


def check_predictions(system, name):
    found, expected = released.predictions(system), recorded(name)
    if name.startswith(f"v{FORMAT_VERSION}-"):
        for document, record in expected.items():
            assert found[document]["chains"] == record["chains"]
            for scores in ("links", "pairs"):
                assert found[document][scores] == pytest.approx(record[scores], abs=TOLERANCE)
    old, new = (
        np.array([score or 0 for one in record.values() for score in one["pairs"]])
        for record in (expected, found)
    )
    assert np.mean(np.abs(old - new) <= TOLERANCE) > 0.8
    old, new = (
        [[list(map(tuple, chain)) for chain in one["chains"]] for one in record.values()]
        for record in (expected, found)
    )
    assert old == new or conll_f1(old, new) > 95


def test_there_is_a_stored_model_of_every_format_version():
    manifests = released.MODELS.glob("*/manifest.json")
    versions = {json.loads(path.read_text())["format_version"] for path in manifests}
    assert versions == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", fixtures(released.MODELS))
def test_a_stored_model_gives_its_recorded_chains_and_scores(name):
    check_predictions(released.open_fixture(name), name)


def test_scrambled_surface_hashes_are_noticed():
    system = released.open_fixture("v1-entity")
    state = system.get_state()
    surface = state["mentions"]["surface"]
    surface["keys"] = np.sort(surface["keys"] ^ 0x5A5A)
    system.set_state(state)
    with pytest.raises(AssertionError):
        check_predictions(system, "v1-entity")


@pytest.mark.parametrize("name", fixtures(released.MODELS / "weightless"))
def test_a_stored_neural_model_gives_its_recorded_chains_and_scores(name, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the neural extra")
    monkeypatch.chdir(tmp_path)
    check_predictions(released.open_fixture(name), name)
