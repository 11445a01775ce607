import json
import pickle
from itertools import count, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError

TEXT = "Martin sharpened his pencil. His hands were cold."
SENTENCES = [["Martin", "sharpened", "his", "pencil", "."], ["His", "hands", "were", "cold", "."]]
CHAINS = [["Martin", "his", "His"]]


@pytest.fixture(scope="module")
def resolver(soon_model):
    return corefkit.load(soon_model)


def texts_of(result):
    return [[mention.text for mention in chain] for chain in result.clusters]


def test_mentions_carry_word_and_character_offsets(resolver):
    result = resolver.predict("  The old sailor mended\nhis nets.")
    assert result.clusters == [
        [
            corefkit.Mention(0, 3, "The old sailor", 2, 16, 10),
            corefkit.Mention(4, 5, "his", 24, 27, 24),
        ]
    ]
    ((anaphor, antecedent, probability, _),) = result.links
    assert [antecedent, anaphor] == result.clusters[0]
    assert 0.5 < probability < 1


PIECES = ["Ada", "she", "her", "HE", "his boat", "they", "it", "'s", "’", '"', "(", ".", ", and"]
PIECES += ["\r\n", "\n\n", "\xa0", "\ufeff", "\0", "\ud800", "e\u0301", "👩‍🔬", "x" * 600]


@settings(max_examples=20)
@given(st.lists(st.sampled_from(PIECES) | st.just(" ") | st.text(max_size=3), max_size=30))
def test_offsets_slice_any_text(resolver, pieces):
    text = " ".join(pieces[::2]) + "".join(pieces[1::2])
    result = resolver.predict(text, threshold=0.1)
    assert result.text == text
    for mention in (mention for chain in result.clusters for mention in chain):
        assert text[mention.start_char : mention.end_char] == mention.text
        assert mention.text.startswith(result.words[mention.start])
        assert mention.start_char <= mention.head_char < mention.end_char
    assert json.loads(result.to_json())["resolved"].count("\n") == text.count("\n")
    assert result.to_html().encode().count(b'class="mention') >= sum(map(len, result.clusters))


def test_a_threshold_trades_recall_for_precision(resolver, soon_model):
    text = corefkit.read("sample", split="dev")[0]
    low, usual, high = (resolver.predict(text, threshold=at).links for at in (0.1, None, 0.9))
    assert len(low) > len(usual) > len(high) > 0
    assert min(link.probability for link in high) >= 0.9
    assert corefkit.load(soon_model, threshold=0.9).predict(text).links == high


def test_own_tokens_are_kept(resolver):
    for result in (resolver.predict(SENTENCES), resolver.predict(tokens=SENTENCES)):
        assert result.document.sentences == SENTENCES
        assert (result.text, texts_of(result)) == (TEXT, CHAINS)
    words = ["Martin", "sharpened", "his", "lead pencil", "."]
    result = resolver.predict("Martin  sharpened his lead pencil.", tokens=words)
    assert result.words == words
    assert result.resolved_text() == "Martin  sharpened Martin's lead pencil."


def test_own_mentions_are_the_only_ones(resolver):
    assert texts_of(resolver.predict(SENTENCES, mentions=[(0, 1), (5, 6)])) == [["Martin", "His"]]
    result = resolver.predict(TEXT, char_mentions=[(0, 6), (17, 20)])
    assert texts_of(result) == [["Martin", "his"]]
    assert resolver.predict(TEXT, mentions=[]).clusters == []
    assert (
        resolver.predict("Ask him/her, Im sure.", char_mentions=[(4, 7), (13, 14)]).words[1]
        == "him"
    )


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ([["I", "won", "."], ["I", "lost", "."]], ["A", "B"]),
        ([["I", "won", "."], ["I", "lost", "."]], [["A"] * 3, ["B"] * 3]),
        (["I", "won", ".", "I", "lost", "."], list("AAABBB")),
        ("I won. I lost.", [(0, 6, "A"), (7, 14, "B")]),
    ],
)
def test_speakers_reach_the_system(text, speakers):
    sieve = corefkit.load("sieve")
    assert texts_of(sieve.predict(text)) == [["I", "I"]]
    result = sieve.predict(text, speakers=speakers)
    assert (result.document.speakers, result.clusters) == (list("AAABBB"), [])


def test_a_documents_own_chains_are_not_seen(resolver):
    document = corefkit.read("sample", split="dev")[0]
    result = resolver.predict(document)
    assert result.clusters == resolver.predict(document.without_chains()).clusters
    assert result.document.chains == resolver.system.predict([document])[0].chains


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": b"Ada"}, "Decode it"),
        ({"text": None}, "not NoneType"),
        ({"text": [TEXT, TEXT]}, "Use `pipe`"),
        ({"text": ["Ada", ""]}, "Word 1"),
        ({"text": TEXT, "tokens": ["Martin", "Bo"]}, "'Bo', is not in the text"),
        ({"text": TEXT, "mentions": [(17, 20)]}, "`char_mentions` characters"),
        ({"text": TEXT, "mentions": [3]}, "is no span"),
        ({"text": TEXT, "char_mentions": [(6, 7)]}, "hold no word"),
        ({"text": TEXT, "char_mentions": [(0, 5), (17, 19)]}, "'Marti', cut a word.*inclusive"),
        ({"text": "Bo 😀 He left.", "char_mentions": [(6, 8)]}, "cut a word.*UTF-16"),
        ({"text": "Zoë said she left.", "char_mentions": [(10, 13)]}, "cut a word.*UTF-8"),
        ({"text": TEXT, "tokens": SENTENCES, "char_mentions": [(1, 7)]}, "cut a word.*from 1"),
        ({"text": TEXT, "speakers": ["A"]}, "each of the 10 words"),
        ({"text": TEXT, "threshold": 50}, "from 0 to 1"),
    ],
)
def test_wrong_arguments_are_explained(resolver, arguments, message):
    with pytest.raises(CorefkitError, match=message):
        resolver.predict(**arguments)


def test_results_pickle_without_the_model_and_turn_into_json(resolver):
    result = resolver.predict(TEXT)
    stored = pickle.dumps(result)
    again = pickle.loads(stored)
    assert len(stored) < 2000
    assert (again, again.resolved_text()) == (result, result.resolved_text())
    assert [why.score for why in again.explanations()] == [link.probability for link in again.links]
    record = json.loads(result.to_json())
    assert [[mention["text"] for mention in chain] for chain in record["clusters"]] == CHAINS
    assert (record["links"][0]["anaphor"], record["names"]) == ([2, 3], ["Martin"])
    assert texts_of(pickle.loads(pickle.dumps(resolver)).predict(TEXT)) == CHAINS


def test_explanations_follow_the_links(resolver):
    result = next(resolver.pipe([TEXT]))
    explanations = result.explanations()
    assert [why.anaphor_text for why in explanations] == ["his", "His"]
    assert all(why.linked and why.evidence for why in explanations)
    assert [why.score for why in explanations] == pytest.approx(
        [x.probability for x in result.links]
    )


def test_pipe_keeps_the_order_and_reads_only_a_little_ahead(resolver, monkeypatch):
    monkeypatch.setattr("corefkit.parallel.BATCH_WORDS", 20)
    numbers = count()
    results = list(islice(resolver.pipe(f"{TEXT} Day {number}." for number in numbers), 3))
    assert [result.words[-2] for result in results] == ["0", "1", "2"]
    assert results[0].clusters == resolver.predict(f"{TEXT} Day 0.").clusters
    assert next(numbers) < 10
    with pytest.raises(CorefkitError, match="use `predict`"):
        resolver.pipe(TEXT)


def test_a_resolvers_pipeline_is_its_own_to_change(resolver, soon_model):
    changed = corefkit.load(soon_model)
    changed.nlp.add_pipe("corefkit", config={"model": "no such model, and never run"})
    changed.nlp.tokenizer.add_special_case("pencil", [{"ORTH": "pen"}, {"ORTH": "cil"}])
    assert (
        changed.predict(TEXT).words[3:5] == next(changed.pipe([TEXT])).words[3:5] == ["pen", "cil"]
    )
    assert resolver.predict(TEXT).words[3] == "pencil"
    changed.nlp.add_pipe("merge_entities")
    with pytest.raises(CorefkitError, match="merges or splits words"):
        changed.predict("Marie Curie left.")
    changed.nlp.disable_pipe("parser")
    with pytest.raises(CorefkitError, match="has no parser"):
        changed.predict(TEXT)


def test_raw_text_is_never_written_to_the_cache(resolver, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    assert resolver.predict(TEXT).explanations()
    assert not list(tmp_path.iterdir())
