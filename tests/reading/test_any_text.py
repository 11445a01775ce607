"""Whatever fragments of markup a text is made of, it is read, and its offsets map back."""

from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit.reading import MARKUPS
from corefkit.resolver.request import make_request

FRAGMENTS = [
    *("it", "Ada", "I", " ", "\n", "\n\n", "\r", "\r\n", "\f", "\t", "    ", "\0", "\xa0", "ﬁ"),
    *("`", "```", "*", "_", "~~", "[", "](x)", "![", "[^1]", "]: ", "\\", "|", "|-|", "-", "---"),
    *("# ", "1. ", "•", "—", ":::", "::", ".. ", "+++", "a/b.md", "$", "{{", "}}", "(", ")"),
    *("<", ">", "<p>", "</p>", "<code>", "</code>", "<pre>", "<script>", "<rt>", "<!--", "-->"),
    *("<![", "<a b='", "<blockquote>", "&amp;", "&nbsp", "&#", "\ufffc", "\ufeff", "\x1b[1m"),
    *(
        ": ",
        "Ada: I ",
        "\nBo: I ",
        "[1:02] ",
        "🌸",
        ", ",
        "From: ",
        "To: ",
        " wrote:",
        "=\n",
        "=E9",
    ),
    *("WEBVTT\n", "0:01 --> 0:02\n", "<v Bo>"),
]
HEADER = "From: Ada\nContent-Transfer-Encoding: {}\n\n"
TEXTS = st.builds(
    str.__add__,
    st.sampled_from(["", "", "", HEADER.format("quoted-printable"), HEADER.format("base64")]),
    st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join),
)


@settings(max_examples=400, derandomize=True)
@given(TEXTS, st.sampled_from(MARKUPS))
def test_words_keep_their_order_and_their_offsets(text, markup):
    prose = make_request(text, markup=markup).prose
    edges = [edge for span in prose.document.offsets for edge in span]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    for word, (start, end) in enumerate(prose.document.offsets):
        if prose.document.words[word] in ("it", "Ada") and prose.can_replace(word, word + 1):
            assert text[start:end].replace("=\n", "") == prose.document.words[word]


@settings(max_examples=25, derandomize=True)
@given(TEXTS)
def test_a_text_with_no_edits_comes_back_unchanged(text):
    result = corefkit.load().predict(text)
    assert result.text == text
    assert result.edits() or result.resolved_text() == text
