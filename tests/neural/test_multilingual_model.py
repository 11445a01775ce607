"""The bundled `multilingual` model, with the real encoder, which is fetched on the first run."""

import pytest

import corefkit
from corefkit.files import downloads_forbidden
from corefkit.systems.store import BUNDLED

GERMAN = "Anna Berg wohnt in Köln. Sie arbeitet dort als Ärztin, und ihr Bruder hilft oft."
FRENCH = "Marie Dupont habite à Lyon. Elle y travaille comme médecin, et son frère vient souvent."


def test_its_weights_are_small():
    files = (BUNDLED / "multilingual").iterdir()
    assert 0 < sum(file.stat().st_size for file in files) < 15_000_000


@pytest.mark.skipif(downloads_forbidden(), reason="needs its encoder from the Hugging Face hub")
@pytest.mark.parametrize(("text", "pronoun"), [(GERMAN, "sie"), (FRENCH, "elle")])
def test_a_pronoun_goes_with_its_name(text, pronoun):
    entities = corefkit.load("multilingual").predict(text).entities
    (person,) = (one for one in entities if pronoun in one.pronouns)
    assert person.name == " ".join(text.split()[:2])


def test_an_english_model_names_it():
    with pytest.warns(corefkit.CorefkitWarning, match='"multilingual"'):
        assert corefkit.load().predict(GERMAN).resolved_text() == GERMAN
