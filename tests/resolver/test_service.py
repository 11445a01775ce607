"""A resolver inside a program that runs for long: threads, tables, odd input and memory."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise
from corefkit.systems.catalogue import TRAINED, UNTRAINED

TEXT = "Martin sharpened his pencil."


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load("sieve")


@pytest.fixture
def full_vocabulary(monkeypatch):
    monkeypatch.setattr("corefkit.syntax.pipeline._WORDS_REMEMBERED", 0)


@pytest.mark.parametrize("name", ["default", *TRAINED, *UNTRAINED])
def test_threads_that_share_a_resolver_get_what_one_thread_gets(name, trained, full_vocabulary):
    resolver = corefkit.Resolver(name if name == "default" else trained(name))
    texts = [
        f"# Day\n**Ada Vell{n}x** met Martin. She sold him her `boat{n}`. "
        + "He rowed it. " * (n % 6)
        for n in range(16 if name == "default" else 8)
    ]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(resolver.predict, texts))
    finally:
        sys.setswitchinterval(interval)
    assert [one.to_dict() for one in together] == [resolver.predict(one).to_dict() for one in texts]


def test_new_words_are_forgotten(resolver, full_vocabulary):
    vocabulary = load_pipeline().vocab
    before = len(list(vocabulary)), len(vocabulary.strings)
    results = list(resolver.pipe(f"Martin Zq{n}z lost his vrk{n}." for n in range(20)))
    assert (len(list(vocabulary)), len(vocabulary.strings)) == before
    assert results[7].resolved_text() == "Martin Zq7z lost Martin Zq7z's vrk7."


def test_pipe_takes_for_each_text_what_predict_takes(soon_model):
    resolver = corefkit.load(soon_model)
    calls = [
        {"text": "I won. I lost.", "speakers": [(0, 6, "A"), (7, 14, "B")]},
        {"tokens": TEXT[:-1].split(), "mentions": [(0, 1), (3, 4)]},
        {"text": TEXT, "threshold": 1.0},
        {"text": TEXT, "protect": [(17, 20)]},
        {"text": "Martin lost `his` key.", "markup": "markdown"},
    ]
    results = list(resolver.pipe([*calls, "*Martin*"], markup="plain"))
    names = ["text", "text_1", "text_2", "text_3", "text_4"]
    assert results[:-1] == [
        resolver.predict(**c, name=n) for c, n in zip(calls, names, strict=True)
    ]
    assert results[-1].words == ["*", "Martin", "*"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame({"text": [TEXT]}), r'table\["text"\]'),
        ({"a": TEXT}, r"\.values\(\)"),
        (pd.Series([TEXT, float("nan")], index=["a", "b"]), "Row 'b'.*NaN"),
        ([TEXT, None], "Row 1.*NoneType"),
        ([{"text": TEXT, "url": 3}], "Row 0.*'url' is no argument"),
        ([TEXT, {"text": TEXT, "protect": [(5, 500)]}], "Row 1.*outside the text"),
        (7, "many texts"),
    ],
)
def test_pipe_says_what_is_wrong_and_where(resolver, texts, message):
    with pytest.raises(CorefkitError, match=message):
        list(resolver.pipe(texts))


@pytest.mark.parametrize(
    "text",
    [
        "Marie a vendu son bateau. Elle est partie pour la ville avec le chien.",
        "Der Hund lief nach Hause, weil er müde war und es nicht mehr schaffte.",
        "Анна продала свою лодку.",
        "安娜卖掉了她的船，然后回家了。",
        "Mies käveli kotiin, koska hän oli väsynyt eikä jaksanut enää tehdä töitä.",
    ],
)
def test_text_that_is_not_english_gets_one_warning(text):
    resolver = corefkit.load("sieve")
    with pytest.warns(CorefkitWarning, match="English") as given:
        list(resolver.pipe([TEXT, text, text]))
        resolver.predict(text)
    assert len(given) == 1


def test_english_with_foreign_names_and_no_grammar_gets_none():
    texts = ["Ana de la Cruz y Vega met Otto von Berg.", "eggs flour milk sugar salt " * 3, "Hi"]
    with warnings.catch_warnings(action="error"):
        list(corefkit.load("sieve").pipe(texts))


def test_half_an_emoji_changes_nothing():
    text = "Martin sharpened his pencil \ud83d and left."
    assert corefkit.load().predict(text).resolved_text() == text.replace("his", "Martin's")


def test_an_entity_ruler_may_use_parts_of_speech_and_lemmas():
    resolver = corefkit.load("sieve")
    ruler = resolver.nlp.add_pipe("entity_ruler", before="ner")
    ruler.add_patterns([{"label": "PERSON", "pattern": [{"POS": "NOUN", "LEMMA": "kettle"}]}])
    (tokens,) = analyse([tokenise(resolver.nlp, "The kettles sang.")], nlp=resolver.nlp)
    assert tokens.entities == [(1, 2, "PERSON")]
    assert resolver.predict(TEXT).clusters


def test_a_model_may_be_given_in_any_natural_way(resolver):
    assert corefkit.Resolver("sieve").predict(TEXT) == resolver.predict(TEXT)
    assert corefkit.load(resolver.system).predict(TEXT) == resolver.predict(TEXT)
    assert repr(corefkit.load(None)) == repr(corefkit.Resolver("default"))
    with pytest.raises(CorefkitError, match="A model is a name"):
        corefkit.load(3)


def test_pipe_names_texts_apart_unless_they_have_names(resolver):
    document = corefkit.Document("mine", ["Hi"])
    texts = ["Hi", {"text": "Hi", "name": "a"}, {"text": "Hi", "id": 0}, document, ["Hi"]]
    assert [one.document.name for one in resolver.pipe(texts)] == [
        "text",
        "a",
        "0",
        "mine",
        "text_4",
    ]
    column = pd.Series(["Hi", "Ho"], index=["x", "y"])
    assert [one.document.name for one in resolver.pipe(column)] == ["x", "y"]


def test_another_language_is_not_rewritten():
    resolver = corefkit.load("sieve")
    text = (
        "Martin compró una barca en el puerto, y la he pintado con mi hermano porque estaba vieja."
    )
    with pytest.warns(CorefkitWarning, match=r"\(es\), so it is not rewritten"):
        spanish, english = resolver.pipe([f"{text} {TEXT}", TEXT])
    assert [one.text for one in spanish.clusters[0] if one.text != "he"][-2:] == ["Martin", "his"]
    assert (spanish.edits(threshold=0), len(english.edits(threshold=0))) == ([], 1)
