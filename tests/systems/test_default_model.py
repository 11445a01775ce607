"""The bundled model on awkward strings and on ordinary sentences."""

import runpy
from pathlib import Path

import pytest

import corefkit
from corefkit.systems.store import BUNDLED

EVERYDAY = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "everyday.py"))
LEAST_SHARE_RIGHT = 0.9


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


@pytest.mark.parametrize("closing", ["Years later, Margaret Holt sold the depot.", "Holt retired."])
def test_a_name_in_the_first_and_last_chapters_is_one_chain(resolver, closing):
    middle = "\n\n".join(f"On day {day}, workers counted carts near a river." for day in range(500))
    result = resolver.predict(f"Margaret Holt opened the depot.\n\n{middle}\n\n{closing}")
    (chain,) = (chain for chain in result.clusters if chain[0].start == 0)
    assert "Holt" in chain[-1].text and chain[-1].start > 5000


def test_a_higher_threshold_links_less(resolver):
    text = " ".join(corefkit.read("sample", split="dev")[0].words)
    loose, strict = (resolver.predict(text, threshold=least).links for least in (0.1, 0.9))
    assert 0 < len(strict) < len(loose)
    assert min(link.probability for link in strict) >= 0.9


def test_its_usual_scheme_can_be_asked_for_by_name(resolver):
    text = "Anna walked to the village. A farmer waved at her."
    asked = corefkit.load(scheme="ontonotes").predict(text)
    assert asked.clusters == resolver.predict(text).clusters
