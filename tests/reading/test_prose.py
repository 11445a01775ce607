"""What is read as prose in Markdown, HTML and plain text, and who is found to speak it."""

import textwrap
from itertools import pairwise

import pytest

from corefkit.reading.speakers import is_role
from corefkit.resolver.request import make_request
from corefkit.syntax.text import paragraph_starts


def blocks_of(text, **options):
    """Each block as it would be inserted elsewhere, after its speaker if it has one."""
    prose = make_request(text, **options).prose
    starts = sorted({0, *paragraph_starts(prose.parsed), len(prose.parsed.words)})
    speakers = prose.document.speakers or [None] * starts[-1]
    return [
        f"{speakers[start]}> " * bool(speakers[start]) + prose.written(start, end)
        for start, end in pairwise(starts)
    ]


MARKDOWN = {
    "# Title #\nIt *is* **a** ~~b~~ __c__.": ["Title", "It is a b c."],
    "# A\n```js\nlet it\n```\nB\n\n    it\n\nC\n~~~\nit\n~~~": ["A", "B", "C"],
    "---\ntitle: it\n---\nText": ["Text"],
    '[A **b**](http://it "it") ![it](it.png) [c][it].\n\n[it]: http://x.org/': ["A b c."],
    "Use `a  b`, ``c`d`` or <kbd>it</kbd>.": ["Use `a b`, ``c`d`` or <kbd>it</kbd>."],
    "# L\n- one\n  two\n- [x] three\n  1. four\n\n> five\n> six": [
        *("L", "one two", "three", "four", "five six")
    ],
    "| a | b \\| c |\n|---|---|\n| a | `d` |": ["a", "b \\| c", "a", "`d`"],
    "# A\nAT&amp;T \\*is\\* 2 * 3.[^1]\n\n[^1]: It is so.": [
        *("A", "AT&amp;T \\*is\\* 2 * 3.", "It is so.")
    ],
    '<p align="center">A <b>b</b></p>\n\n# C <!-- it -->\n\n<pre>\nit\n\nit\n</pre>': ["A b", "C"],
    "A [`B`][] or [c][it], not `[d][e]`.": ["A `B` or c, not `[d][e]`."],
    "# A\n\n> [!NOTE]\n> It is.": ["A", "It is."],
}
HTML = {
    "<!DOCTYPE html><title>A</title><style>it{}</style><script>if(a<b)it()</script><p>B": [
        "A",
        "B",
    ],
    '<h1 title="it">A</h1><ul><li>b\n\n  c<li>d</ul><table><tr><td>e<td>f': [
        *("A", "b c", "d", "e", "f")
    ],
    "<p>AT&amp;T&nbsp;is <em>b</em>ig.<sup><a>[1]</a></sup> &bogus; <!-- it --></p>": [
        "AT&amp;T is big. &bogus;"
    ],
    "<p>Call <code><a href='x'>a&lt;b</a></code>.</p><pre><code># it\n</code></pre>": [
        "Call <code>a&lt;b</code>."
    ],
    "<p>A</p><![odd[ it ]]><script>it": ["A"],
}
PLAIN = {
    "Early Career\nNora Vell joined the mill in 1961.": [
        *("Early Career", "Nora Vell joined the mill in 1961.")
    ],
    "The pump was made in the spring of that year by Nora\nVell. It broke.": [
        "The pump was made in the spring of that year by Nora Vell. It broke."
    ],
    "Dear Hedda,\nNora won.\n\nKind regards,\nOskar": [
        *("Hedda,", "Nora won.", "Kind regards,", "Oskar")
    ],
    "=====\nUsage\n=====\nit runs\n\nMore\n~~~~\nit stops": [
        "Usage",
        "it runs",
        "More",
        "it stops",
    ],
    "You must:\n  a) sign it;\n  b) send it\n     back.\n• Rest": [
        *("You must:", "sign it;", "send it back.", "Rest")
    ],
    "The terms are those that are given in section\n7. This ends them.": [
        "The terms are those that are given in section 7. This ends them."
    ],
    "Early career\nShe left.\n\n    print it\n": ["Early career", "She left.", "print it"],
    "Size: very small\nBest colour: red": ["Size: very small", "Best colour: red"],
    "Name\tRole\nAda\tShe leads": ["Name", "Role", "Ada", "She leads"],
    "Run this::\n\n    it\n\n    it\n\nSee :func:`it`.\n\n.. code:: py\n\n   it\n\n>>> it\nit\n": [
        *("Run this:", "See :func:`it`.")
    ],
    "It reads.\n\nconst it = next();\nlog(it);\n\n    It is an indented paragraph.": [
        *("It reads.", "const it = next(); log(it);", "It is an indented paragraph.")
    ],
    "The com-\npany's ﬁrst brick-\nfronted mill.4 It stood.[5]": [
        "The company's ﬁrst brick-fronted mill. It stood."
    ],
    "Report 1\n\nThe mill was sold in the spring to the\n\n7\n\fReport 2\n\nbank.": [
        *("Report 1", "The mill was sold in the spring to the bank.")
    ],
    "Type `show w' and it says `no'.": ["Type `show w' and it says `no'."],
    "She was _very_ glad.\n\n     It was a letter.": ["She was very glad.", "It was a letter."],
    "The <script> tag: 1 < 2 & he/she/it.": ["The <script> tag: 1 < 2 & he/she/it."],
}
SPEAKERS = {
    "[10:02] **Ines:** I wrote it.\nNote: late.\n[10:03] **Oyelaran** (host): Good.": [
        *("Ines> Ines", "Ines> I wrote it. Note: late.", "Oyelaran> Oyelaran", "Oyelaran> Good.")
    ],
    "1/2/24, 9:15 PM - zed: i won\n1/2/24, 9:16 PM - kat99: you did": [
        *("zed> zed", "zed> i won", "kat99> kat99", "kat99> you did")
    ],
    "Ines Moreau  0:12\nI won.\n\nSpeaker 2  0:15\nI lost.": [
        *("Ines Moreau> Ines Moreau", "Ines Moreau> I won."),
        *("Speaker 2> Speaker 2", "Speaker 2> I lost."),
    ],
    "<p><b>Ines Moreau:</b> I won.<br><b>Bo:</b> No.<br>INES: Yes.</p>": [
        *("Ines Moreau> Ines Moreau", "Ines Moreau> I won.", "Bo> Bo", "Bo> No."),
        *("Ines Moreau> INES", "Ines Moreau> Yes."),
    ],
    "INT. HALL\n\n    HEDDA (V.O.)\n  I lost.\n\nShe sits.\n\n    OSKAR\n  I won.": [
        *("INT. HALL", "HEDDA> HEDDA", "HEDDA> I lost.", "She sits."),
        *("OSKAR> OSKAR", "OSKAR> I won."),
    ],
    "WEBVTT\n\nNOTE it\n\n1\n00:01.000 --> 00:02.000 line:0\n<v Ines>I <i>wrote</i>\n\n"
    "00:02.000 --> 00:03.000\n<v Ines>it.</v>\n\n00:03.000 --> 00:04.000\n<v.loud Bo>No.": [
        *("Ines> Ines", "Ines> I wrote it.", "Bo> Bo", "Bo> No.")
    ],
    'From: "Ines Moreau" <i@x.org>\nSubject: It\n\nYes.\n\nOn Mon, 3 May at 9:15 AM Bo Dunn\n'
    "<b@x.org> wrote:\n> I ask\n> you.\n>\n> Eve wrote:\n>> Why?\n\nI agree.\n\n"
    "-----Original Message-----\nFrom: Al\nSent: Monday\n\nHello.": [
        *("Ines Moreau> Ines Moreau", "Ines Moreau> Yes.", "Bo Dunn> Bo Dunn"),
        *("Bo Dunn> I ask you.", "Eve> Eve", "Eve> Why?", "Ines Moreau> I agree."),
        *("Al> Al", "Al> Hello."),
    ],
    "<p>HEDDA<p>I lost.<p>She sits.<p>OSKAR<p>I won.": [
        *("HEDDA> HEDDA", "HEDDA> I lost.", "She sits.", "OSKAR> OSKAR", "OSKAR> I won.")
    ],
    "Q. Did you go?\nA. I did.": ["Q> Q", "Q> Did you go?", "A> A", "A> I did."],
    "0:01.000 --> 0:02.000\nAna Ruiz\nI met\n\n0:02.000 --> 0:03.000\nAna Ruiz\nAT&amp;T.\n\n"
    "0:03.000 --> 0:04.000\nBo\nNo.": [
        *("Ana Ruiz> Ana Ruiz", "Ana Ruiz> I met AT&amp;T.", "Bo> Bo", "Bo> No.")
    ],
    "[Ines] I won.\n[Bo] No.": ["Ines> Ines", "Ines> I won.", "Bo> Bo", "Bo> No."],
    "LEITH\n\nI left.\n\nOSLO\n\nI came.": ["LEITH", "I left.", "OSLO", "I came."],
    "Note: I was late.\n\nWarning: I am ill.": ["Note: I was late.", "Warning: I am ill."],
    "Size: you choose.\n\nColour: it is red.": ["Size: you choose.", "Colour: it is red."],
    "PREAMBLE\nWe grant it.\n\nTERMS\nYou may.": ["PREAMBLE", "We grant it.", "TERMS", "You may."],
}
CASES = MARKDOWN | HTML | PLAIN | SPEAKERS


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:25])
def test_only_the_prose_is_read_however_the_file_was_saved(text):
    assert blocks_of(text) == CASES[text]
    assert blocks_of("\ufeff" + text.replace("\n", "\r\n") + "\r\n") == CASES[text]


@pytest.mark.parametrize(
    "address",
    [
        "https://x.org/a_(b)?c=it",
        "docs/it/index.md",
        "~/it",
        "C:\\it\\he",
        "it@x.org",
        "$it = x$",
        '{{< img alt="It is a boat." >}}',
    ],
)
def test_an_address_is_one_word_that_cannot_be_replaced(address):
    prose = make_request(f"See it ({address}).").prose
    assert prose.document.words == ["See", "it", "(", address, ")", "."]
    assert [prose.can_replace(word, word + 1) for word in (1, 3)] == [True, False]


@pytest.mark.parametrize("width", [24, 40, 72])
def test_hard_wrapping_ends_no_sentence(width):
    text = (
        "Nora Vell met Oskar Lindt in Leith. The Harbour Board had hired Mr. Lindt in 1961. I "
        "asked Nora: I wanted to know - as did Varnel Pumps Limited - why he left on day 3. He did."
    )
    assert blocks_of(textwrap.fill(text, width)) == [text]


def test_a_dash_parts_words():
    words = make_request('Jane--"I said--no!—it is."').document.words
    assert words == ["Jane", "--", '"', "I", "said", "--", "no", "!", "—", "it", "is", ".", '"']


def test_the_markup_can_be_named():
    assert blocks_of("A *b* <i>c</i>", markup="plain") == ["A *b* <i>c</i>"]
    assert blocks_of("A *b* <i>c</i>", markup="html") == ["A *b* c"]
    assert blocks_of("A\n\n    It is.", markup="markdown") == ["A"]


@pytest.mark.parametrize("markup", ["auto", "plain"])
@pytest.mark.parametrize(
    "text",
    [
        "Report\n\n# of boats: 3\n\n# of oars: 6\n\n\tOskar sold his boat.",
        "# of boats: 3\n\n\tOskar left",
        "22:00 --> 06:00\n\nNOTE that Oskar left.",
        "Shift 22:00 --> 06:00\n\nOskar left.",
        "The <style> block broke. Ada tried <b>bold</b>. Oskar left.",
        "<script> is the tag that Oskar likes best.",
        "Ada said price<quality and Oskar said size>weight.<br />",
        "Ada typed <!-- and Oskar left.",
        ".. so Oskar left.",
        "Note this::\n\n    Oskar left.",
        "$ 500 is what Oskar got",
        "Joy = Oskar and his boat",
        ">>> Oskar left\nAda stayed",
        "Ada left.\n\n```\n\nOskar stayed at home.",
        "Ada left.\n\n~~~\n\nOskar stayed at home.\n\n~~~\n\nEve ran.",
        "---\nOskar left.\n---\n\n# Next",
        "It`s late and Oskar can`t come.",
        "It costs $$ and Oskar pays for it in $$.",
        "From: the day that Oskar left, we wept.",
        "From: Ada\nOskar left.\nTo: Eve",
        ":" * 80 + " Oskar left.",
        "Tasks\n\n•\nOskar left.",
        "From dawn the bus runs at 6:30\nNote: Oskar left.\n\nAda ran.",
        "Ada wrote {{then Oskar left the town}} on it.",
        "# 1 fan\n\n    and Oskar ran",
        "---\nNote: it rained.\n\nOskar left.\n\n---\n\nEve sat.",
    ],
)
def test_a_line_that_looks_like_markup_hides_no_prose(text, markup):
    assert "Oskar" in make_request(text, markup=markup).document.words


TOLD = [
    (
        "markdown",
        "".join(f"{'  ' * depth}- A\n" for depth in range(40)) + "\nB",
        ["A"] * 40 + ["B"],
    ),
    ("markdown", "---\ntitle: it\n...\n\nA\n\n---\n\nB", ["A", "B"]),
    ("markdown", "+++\ntitle = 'it'\n+++\nA", ["A"]),
    ("markdown", "A[^n]\n\n[^n]: B\n\n    C", ["A", "B", "C"]),
    ("markdown", "[A](file:///it) ![it](data:image/svg+xml;base64,AA)", ["A"]),
    ("markdown", "A\n\n<div><pre>\nit\n\nprint it\n</pre></div>\n\nB", ["A", "B"]),
    ("markdown", "| A |\n|---|\n|B|C|", ["A", "B", "C"]),
    ("markdown", "!!! note\n\n    It is.\n\n::: tip\nIt was.\n:::", ["It is.", "It was."]),
    ("markdown", "<code>__it__</code> \\<b>A</b>", ["<code>__it__</code> \\<b>A"]),
    ("markdown", "```{note}\nA\n```\n\n:::{tip}\nB\n:::\n\n> [!faq]- C", ["A", "B", "C"]),
    ("auto", 'A {% img alt="It is a boat." %}', ["A"]),
    ("html", "<div><p>A<rt>it<p>B</div>", ["A", "B"]),
    ("auto", "\x1b]0;it\x07Ada left.", ["Ada left."]),
    ("html", "<div><pre>it</div><p>A", ["A"]),
    ("html", "<p><ruby>A<rp>(<rt>it<rp>)</ruby> b", ["A b"]),
    ("html", "<p>A&nbsp b&nbspc<img src='it'>D", ["A b c D"]),
    ("html", "<p>A <code>b</p><p>C < d <a title='a>b'>e", ["A b", "C < d e"]),
    ("rst", ".. note:: A\n\n   B\n\n.. code:: py\n\n   it\n\n.. it\n\nC", ["A", "B", "C"]),
    ("subtitles", "0:0:1.5 -->\t0:0:4.20\n \nA\n2\n0:5,0 --> 0:6,0\n{\\an8}b", ["A b"]),
    ("auto", '1\n00:00:01,000 --> 00:00:02,000\n<font color="#ff0">A</font>\n', ["A"]),
    ("auto", "WEBVTT\n\n0:01 --> 0:02\nA\n>> NOTE b", ["A", "NOTE b"]),
    ("auto", "\n---\ntitle: it\n---\nA ![it][1]", ["A"]),
    ("auto", "Ada left.\n\n– I won, said Eve.", ["Ada left.", "– I won, said Eve."]),
    ("auto", "\x1b[1;32mAda left.\x1b[0m", ["Ada left."]),
    ("plain", "Dear Ada,\n- it[1]\n\n> `a`", ["Dear Ada,", "- it[1]", "> `a`"]),
]


@pytest.mark.parametrize(("markup", "text", "expected"), TOLD)
def test_markup_hides_no_prose_and_gives_no_words(markup, text, expected):
    assert blocks_of(text, markup=markup) == expected


@pytest.mark.parametrize("time", ["", "\u200e[10:02] ", "1/2/24, 9:15 PM - "])
@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("Maria da Silva", "Maria da Silva"),
        ("Pell, Ada", "Ada Pell"),
        ("~ Ada 🌸", "Ada"),
        ("Ada Price", "Ada Price"),
        ("big dave", "big dave"),
        ("李明", "李明"),
        ("+44 7700 900123", "+44 7700 900123"),
        ("+1 (555) 010-9999", "+1 (555) 010-9999"),
        ("🌸", "🌸"),
        ("4242", "4242"),
        ("IT Support", "IT Support"),
        ("You", "You"),
        ("Maria de los Angeles Ruiz", "Maria de los Angeles Ruiz"),
    ],
)
def test_a_line_with_the_shape_of_the_other_labels_starts_a_turn(time, label, speaker):
    long = "and then we went down to the harbour to see if the others were there too"
    text = f"{time}Eve: I won.\n{time}Oskar: I lost\n{long}\n{time}{label}: I sold it."
    prose = make_request(text).prose
    assert prose.document.speakers[prose.document.words.index("sold")] == speaker
    assert prose.document.speakers[prose.document.words.index("lost")] == "Oskar"


@pytest.mark.parametrize(
    ("form", "label", "speaker"),
    [
        ("10:02:11 From {} to Everyone:\n\t", "Ada Pell", "Ada Pell"),
        ("10:02:11\t From  {} : ", "iPhone (2)", "iPhone"),
        ("{}  10:02 AM\n", "Ada Pell :palm_tree:", "Ada Pell"),
        ("{}  [10:02 AM]\n", "Jo (she/her)", "Jo"),
        ("[10:02] <{}> ", "@ada[x]y", "ada[x]y"),
        ("[3/4/24, 10:02:11] {}: ", "<3", "<3"),
    ],
)
def test_chat_exports_give_each_turn_to_its_speaker(form, label, speaker):
    turns = {"Eve": "I won.", "Oskar": "I lost.", label: "I sold it."}
    document = make_request("\n".join(form.format(one) + turns[one] for one in turns)).document
    speakers = dict(zip(document.words, document.speakers, strict=True))
    assert [speakers[word] for word in ("won", "lost", "sold")] == ["Eve", "Oskar", speaker]


def test_a_timed_line_without_a_label_ends_the_turn():
    document = make_request("[1:02] <ada> I won.\n[1:03] <bo> I lost.\n[1:04] * eve waves").document
    assert document.speakers[-1] is None


def test_a_heading_in_an_answer_starts_no_turn():
    text = "user: What do I pay?\nagent: Two things.\nExpense Ratio: a fee.\nuser: I see."
    assert set(make_request(text).document.speakers) == {"user", "agent"}


def test_a_role_is_told_from_a_name():
    assert all(map(is_role, ["USER", "THE COURT", "Speaker 2", "Speaker B", "Q"]))
    assert not any(map(is_role, ["Ada", "Judge Pell", "+44 7700"]))
