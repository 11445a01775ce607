"""Whole documents through a resolver: markup changes nothing but itself."""

import html
import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError
from corefkit.resolver.request import make_request

CASES = json.loads(
    (Path(__file__).parents[1] / "data/documents/markup_and_speakers.json").read_text()
)


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


def chain_words(result, start, end):
    """The words of the other mentions in the chain of the mention at these characters."""
    for chain in result.clusters:
        others = [one for one in chain if (one.start_char, one.end_char) != (start, end)]
        if len(others) < len(chain):
            return " ".join(one.text for one in others).split()
    return []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(resolver, case):
    result = resolver.predict(case["text"], speakers=case.get("speakers"))
    if "resolved" in case:
        assert result.resolved_text() == case["resolved"]
    assert all(word in chain_words(result, *span) for *span, word in case.get("links", []))
    assert not any(word in chain_words(result, *span) for *span, word in case.get("not_links", []))


SENTENCES = [
    "Nora Vell joined the mill in 1961.",
    "She mended its roof.",
    "AT&T hired Oskar Lindt, and he thanked her.",
    "The welders lost their tools.",
    "It was sold.",
]
STYLES = {
    "markdown": {
        "words": ["{}", "{}", "*{}*", "**{}**", "[{}](https://x.org/it 'he')", "<b>{}</b>"],
        "blocks": ["{}", "## {}", "- {}", "> {}", "1. {}", "| {} |\n|---|"],
        "asides": ["```\nit = she\n```", "<!-- he -->", "![it](it.png)", "---"],
    },
    "html": {
        "words": ["{}", "{}", "<em>{}</em>", '<a href="/it" title="he">{}</a>', "<b\n>{}</b>"],
        "blocks": ["<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</ul>", "<table><td>{}</table>"],
        "asides": ["<pre>it = she</pre>", "<!-- he -->", "<script>it()</script>", "<hr>"],
    },
}


@settings(max_examples=30)
@given(st.data(), st.sampled_from(list(STYLES)))
def test_marking_a_text_up_changes_neither_its_chains_nor_its_markup(resolver, data, markup):
    def styled(part, text=""):
        return data.draw(st.sampled_from(STYLES[markup][part])).format(text)

    paragraph = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=2).map(" ".join)
    paragraphs = data.draw(st.lists(paragraph, min_size=1, max_size=3))
    blocks = []
    for text in paragraphs:
        words = " ".join(styled("words", html.escape(word)) for word in text.split())
        blocks += [styled("blocks", words), styled("asides")]
    marked = "\n\n".join(blocks)
    plain, result = resolver.predict("\n\n".join(paragraphs)), resolver.predict(marked)
    assert (result.words, result.document.chains) == (plain.words, plain.document.chains)
    # The edits replace whole words and nothing else, with what the plain text gets.
    edits, expected = result.edits(), plain.edits()
    assert [marked[one.start : one.end] for one in edits] == [
        plain.text[one.start : one.end] for one in expected
    ]
    assert [html.unescape(one.text) for one in edits] == [one.text for one in expected]
    assert make_request(result.resolved_text()).document.words == (
        make_request(plain.resolved_text()).document.words
    )


def test_a_wrapped_text_resolves_as_the_unwrapped_one(resolver):
    text = " ".join(SENTENCES)
    wrapped = resolver.predict(textwrap.fill(text, 30))
    assert wrapped.resolved_text().split() == resolver.predict(text).resolved_text().split()


def test_a_heading_does_not_run_into_the_name_after_it(resolver):
    result = resolver.predict("# Setup\n\nGreta Holm wrote the installer. She left.")
    assert result.resolved_text().endswith("Greta Holm left.")


def test_a_sender_is_named_as_people_say_the_name(resolver):
    mail = 'From: "Ruiz, Ana" <ana@x.org>\nSubject: Keys\n\nI have the keys.'
    assert (
        resolver.predict(mail).resolved_text(replace="speakers").endswith("Ana Ruiz has the keys.")
    )


def test_a_word_that_mail_has_wrapped_is_read_whole(resolver):
    header = "From: Ines <i@example.org>\nContent-Transfer-Encoding: quoted-printable\n\n"
    text = header + "The pump failed the ot=\nher day. Karl wants a cred=\nit for the pump."
    result = resolver.predict(text)
    assert {"other", "credit"} <= set(result.words)
    assert result.resolved_text(threshold=0) == text


def test_subtitles_keep_their_references_whole(resolver):
    cue = "WEBVTT\n\n00:01.000 --> 00:03.000\nTom &amp; Bo left. They ran."
    assert "&amp" not in resolver.predict(cue).resolved_text().replace("&amp;", "")


def test_colour_codes_come_back_unchanged(resolver):
    text = "\x1b[32mMartin\x1b[0m lost \x1b[1mhis\x1b[0m key."
    assert resolver.predict(text).resolved_text() == text.replace("his", "Martin's")


def test_protected_characters_are_neither_read_nor_changed(resolver):
    text = "Martin lost his key. **Oskar said that he had it.** He wept."
    result = resolver.predict(text, protect=[(23, 49)])
    assert "Oskar" not in result.words
    assert result.resolved_text() == text.replace("his", "Martin's").replace("He", "Martin")


def test_the_label_of_a_reference_link_is_not_replaced(resolver):
    text = "Martin lost [his] key. He wept.\n\n[his]: https://x.org/"
    assert resolver.predict(text).resolved_text() == text.replace("He", "Martin")


def test_given_mentions_and_speakers_may_lie_in_markup(resolver):
    text = "<b>Martin</b> lost his key.\n<pre>his</pre>"
    result = resolver.predict(text, char_mentions=[(3, 9), (19, 22)])
    assert [one.text for one in result.clusters[0]] == ["Martin", "his"]
    assert "pre" in resolver.predict(text, char_mentions=[(3, 9), (33, 36)]).words
    assert resolver.predict("- I won.", speakers=["A"] * 4).words == ["-", "I", "won", "."]


def test_known_entities_are_one_chain_each_under_their_name(resolver):
    text = "<p>Lizzy sang. Oskar bowed. Miss Eliza lost her fan.</p>"
    result = resolver.predict(text, entities={"Elizabeth <B>": ["Lizzy", "Miss Eliza"]})
    assert [one.text for one in result.clusters[0]] == ["Lizzy", "Miss Eliza", "her"]
    assert result.resolved_text() == text.replace("her", "Elizabeth &lt;B&gt;'s")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"markup": "tex"}, "auto, plain, markdown, html"),
        ({"protect": (0, 3)}, "is no span"),
        ({"protect": [(0, 30)]}, "outside the text"),
        ({"protect": [(0, 3)], "tokens": ["Ada"]}, "without `tokens`"),
        ({"entities": "Ada"}, "maps names to aliases"),
        ({"entities": {"Ada": [3]}}, "has 3 for a name"),
        ({"entities": {"Ada": ["A."], "Al": "A."}}, "to both 'Ada' and 'Al'"),
    ],
)
def test_wrong_arguments_are_explained(resolver, arguments, message):
    with pytest.raises(CorefkitError, match=message):
        resolver.predict("Ada left.", **arguments)


def test_known_names_are_found_by_their_longest_form_and_their_case():
    text = "<h1>WILL</h1><p>Will <b>Bennet</b> will see Mrs. Bennet. The firm’s Mrs.</p><p>Bennet"
    entities = {"Will Bennet": ["Will", "Bennet"], "Mrs. Bennet": [], "Varnel": "the firm"}
    assert make_request(text, entities=entities).entities == {
        "Will Bennet": [(0, 1), (1, 3), (12, 13)],
        "Mrs. Bennet": [(5, 7)],
        "Varnel": [(8, 10)],
    }
