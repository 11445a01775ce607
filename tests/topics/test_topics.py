import json
import random
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics import windowdiff

from corefkit import CorefkitError
from corefkit.report.cohesion import plot_cohesion
from corefkit.topics import segment, segment_words, window_diff

TOPICS = [
    "ship sail harbor captain anchor wave deck rope tide mast crew storm",
    "oven flour butter bread sugar dough knife pan recipe salt cream crust",
    "planet orbit comet telescope star moon galaxy gravity rocket crater sun sky",
]


def sentences_about(topic, count=40):
    rng = random.Random(topic)
    template = "The {} and the {} of a {} were by the {} with some {}."
    return [template.format(*rng.choices(topic.split(), k=5)) for _ in range(count)]


def three_topics(between_sentences=" ", between_topics="\n\n", opening=""):
    """A text, and the offsets at which its second and third topics start."""
    parts = [
        opening + between_sentences.join(sentences_about(topic)) + between_topics
        for topic in TOPICS
    ]
    return "".join(parts), list(accumulate(map(len, parts[:-1])))


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"between_topics": " "},
        {"between_topics": " ", "opening": "“"},
        {"between_sentences": "\r\n", "between_topics": "\r\n\r\n", "opening": "## "},
        {"opening": "🌍 Café society and other stories, retold briefly. "},
    ],
)
def test_boundaries_fall_where_the_topic_changes(layout):
    text, expected = three_topics(**layout)
    assert segment(text).boundaries == expected


def test_tokenised_text_gets_word_indices():
    sentences = [sentence[:-1].split() for topic in TOPICS for sentence in sentences_about(topic)]
    starts = list(accumulate(map(len, sentences[:-1]), initial=0))
    words = [word for sentence in sentences for word in sentence]
    assert segment_words(words, starts) == [starts[40], starts[80]]
    assert segment_words(words, []) == pytest.approx([starts[40], starts[80]], abs=3)


def test_cohesion_and_depth_on_a_worked_example():
    # Each gap's cosine is 1, but for the one between the cats and the dogs, which is 0.
    text = "The cat, cats; a CAT and 3 cats don't dog dogs dog's dogs"
    result = segment(text, width=1, block=1)
    assert result.cohesion == pytest.approx([1, 1, 2 / 3, 2 / 3, 2 / 3, 1, 1])
    assert result.depth == pytest.approx([0, 0, 0, 2 / 3, 0, 0, 0])
    assert result.boundaries == [result.gaps[3]] == [text.index("dog")]


def test_a_higher_cutoff_keeps_only_the_deepest_valleys():
    text, expected = three_topics(between_topics=" ")
    loose, strict = (segment(text, block=2, cutoff=cutoff).boundaries for cutoff in (-1, 0.5))
    assert set(loose) > set(strict) == set(expected)


@pytest.mark.parametrize(
    "text", ["", " \n", "One line.", "of the " * 500, "echo " * 2000, "y" * 10**6], ids=range(6)
)
def test_a_text_with_no_change_of_topic_has_no_boundary(text):
    assert segment(text).boundaries == []


@given(
    st.lists(st.sampled_from(["cat ", "dog", "fish. ", "\n\n", "the ", "“İé", "n’t"]), min_size=30),
    st.integers(1, 3),
    st.integers(1, 50),
)
def test_segments_are_never_empty_and_give_the_text_back(pieces, width, block):
    text = "".join(pieces)
    result = segment(text, width=width, block=block)
    assert "".join(result.segments) == text
    assert all(result.segments)
    assert np.all((result.cohesion >= 0) & (result.cohesion < 1.000001))


@pytest.mark.parametrize("settings", [{"width": 0}, {"block": -1}, {"cutoff": float("nan")}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(CorefkitError, match="at least 1"):
        segment("A text.", **settings)


def test_window_diff_counts_a_near_miss_as_less_than_a_miss():
    # Segments of 10 make windows of 5, of which 20 units have 15.
    assert window_diff([10], [10], 20) == 0
    assert window_diff([10], [11], 20) == 2 / 15
    assert window_diff([10], [], 20) == 5 / 15


@given(st.sets(st.integers(1, 29)), st.sets(st.integers(1, 29)), st.integers(1, 29))
def test_window_diff_agrees_with_nltk(reference, hypothesis, window):
    marks = ["".join("01"[gap in side] for gap in range(1, 30)) for side in (reference, hypothesis)]
    assert window_diff(reference, hypothesis, 30, window) == pytest.approx(
        windowdiff(*marks, window)
    )


@pytest.mark.parametrize(
    "arguments", [([5], [20], 20), ([-1], [], 20), ([], [], 0), ([], [], 9, 9)]
)
def test_window_diff_refuses_what_lies_outside_the_text(arguments):
    with pytest.raises(CorefkitError):
        window_diff(*arguments)


def test_the_plot_shows_the_curve_and_the_boundaries():
    result = segment(three_topics()[0])
    upper = plot_cohesion(result).axes[0]
    assert upper.lines[0].get_ydata() == pytest.approx(result.cohesion)
    assert [line[0, 0] for line in upper.collections[0].get_segments()] == result.boundaries


@pytest.fixture
def text_file(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text(three_topics(opening="\x1b")[0])
    return path


def test_the_command_prints_offsets_and_draws_the_plot(cli, text_file, tmp_path):
    expected = segment(text_file.read_text())
    table = cli("segment", text_file, "--plot", tmp_path / "plot.png")
    rows = [line.split("\t") for line in table.out.splitlines()]
    assert [(int(start), int(end)) for start, end, _ in rows] == expected.spans
    assert [opening[:4] for _, _, opening in rows] == ["The "] * 3
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    answer = json.loads(cli("segment", text_file, "--json").out)
    assert answer["boundaries"] == expected.boundaries
    assert [piece["text"] for piece in answer["segments"]] == expected.segments


def test_the_command_says_when_a_text_is_too_short(cli, text_file, tmp_path):
    text_file.write_text("Hello there.")
    outcome = cli("segment", text_file, "--plot", tmp_path / "plot.svg")
    assert (outcome.status, outcome.out) == (0, "0\t12\tHello there.\n")
    assert "too short" in outcome.err


def test_the_command_refuses_bad_paths_and_loses_nothing(cli, text_file, tmp_path):
    source = text_file.rename(tmp_path / "text.svg")
    before = source.read_bytes()
    for arguments in ([text_file], [source, "--plot", source], [source, "--plot", text_file]):
        outcome = cli("segment", *arguments)
        assert (outcome.status, outcome.out) == (2, "")
        assert outcome.err.startswith(f"{arguments[-1]}: ")
    assert source.read_bytes() == before
