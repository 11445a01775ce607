"""The bundled model on awkward strings and on ordinary sentences."""

import runpy
from pathlib import Path

import pytest

import corefkit
from corefkit.systems.store import BUNDLED

EVERYDAY = runpy.run_path(str(Path(__file__).parent.parent / "tools" / "everyday.py"))
LEAST_SHARE_RIGHT = 0.85


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


@pytest.mark.parametrize("case", EVERYDAY["read_cases"]("cases"), ids=lambda case: case["name"])
def test_awkward_text(resolver, case):
    result = resolver.predict(case["text"])
    for chain in result.clusters:
        assert len(chain) > 1
        assert all(case["text"][one.start_char : one.end_char] == one.text for one in chain)
    assert list(EVERYDAY["failures"](case, result)) == []


def test_most_everyday_sentences_are_right(resolver):
    share, report = EVERYDAY["report"](resolver, "everyday")
    assert share >= LEAST_SHARE_RIGHT, report


def test_the_first_example(resolver):
    assert resolver.predict("Ada sold her boat.").resolved_text() == "Ada sold Ada's boat."


def test_the_model_is_under_ten_megabytes():
    assert 0 < sum(file.stat().st_size for file in (BUNDLED / "default").iterdir()) < 10_000_000
