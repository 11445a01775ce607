"""Scoring what other tools wrote: on other tokens, by head or in part, and its errors."""

import json
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError, CorefkitWarning, Document
from corefkit.corpora import SAMPLE
from corefkit.evaluation import evaluate, find_errors, paired_difference, score
from corefkit.systems import make_system

RESPONSES = Path(__file__).parents[1] / "data" / "responses"
KEY = RESPONSES / "key.jsonl"


def marked(text, name="d"):
    """A document from tokens with spaces between, such as `1[ Ada ] sold 1[ *her ] boat`.

    A star marks the head of the innermost open mention.
    """
    words, opened, chains, heads = [], [], {}, {}
    for token in text.split(" "):
        if re.fullmatch(r"\d\[", token):
            opened.append([token, len(words), None])
        elif token == "]":
            label, start, head = opened.pop()
            chains.setdefault(label, []).append((start, len(words)))
            heads |= {} if head is None else {(start, len(words)): head}
        else:
            if token.startswith("*"):
                opened[-1][2] = len(words)
            words.append(token.removeprefix("*"))
    return Document(name, words, chains=list(chains.values()), heads=heads or None)


def found(key, response, **options):
    """How many of the response's mentions match one of the key's."""
    return score([marked(key)], [marked(response)], **options).totals("mentions")[0]


def as_json(cli, *arguments):
    outcome = cli(*arguments, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


@pytest.mark.parametrize(
    "name", ["char_clusters.jsonl", "fastcoref.jsonl", "flat_tokens.jsonl", "d1.txt"]
)
def test_a_perfect_response_scores_100_in_any_layout(cli, name):
    assert as_json(cli, "score", KEY, RESPONSES / name)["conll"] == 100


def test_predicted_clusters_are_scored_and_not_the_gold_ones_beside_them(cli):
    assert as_json(cli, "score", KEY, RESPONSES / "e2e_predicted.jsonl")["muc"]["f1"] == 0


def test_other_words_are_scored_by_position_with_a_warning_that_shows_them(cli):
    outcome = cli("score", KEY, RESPONSES / "other_words.jsonl", "--json")
    assert json.loads(outcome.out)["conll"] == 100
    assert re.search("warning: .*by position.*'Ada sold her.*'Bob ate my", outcome.err)


def test_two_annotators_get_the_same_score_either_way_round(cli):
    a, b = RESPONSES / "annotator_a", RESPONSES / "annotator_b"
    for key, response in ((a, b), (b, a)):
        assert as_json(cli, "score", key, response)["mentions"]["counts"] == [1, 2, 1, 2]
    assert as_json(cli, "score", a, b, "--match", "head")["conll"] == 100


@pytest.mark.parametrize(
    ("key", "response"),
    [
        ("`` 1[ Ada ] '' left 1[ her ] boat", "“ 1[ Ada ] ” left 1[ her ] bo at"),
        ("`` 1[ Ada ] '' left 1[ her ] boat", "1[ Ada ] left 1[ her ] boat"),
        ("1[ Ada ] left 1[ her ] boat", "' 1[ Ada ] ' left [ 1[ her ] boat"),
        ("1[ `` Ada '' ] left 1[ her ] boat", '1[ "Ada" ] left 1[ her ] boat'),
        ("1[ James ' ] boat -- 1[ his ] ...", "1[ James’ ] boat— 1[ his ] …"),
        ("-LRB- 1[ Zoë ] -RRB- ca n't 1[ go ]", "( 1[ Zoe\u0308 ] ) can't\u00a0 1[ go ]"),
        # The counts of tokens are equal here, but their positions are not.
        ("ca n't see 1[ Ada ] 1[ New-York ]", "can't see 1[ Ada ] 1[ New- York ]"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_small_differences_in_quotes_and_spacing_are_borne(key, response):
    assert found(key, response) == found(response, key) == 2


def test_a_quotation_mark_that_both_sides_have_is_part_of_the_span():
    assert found('1[ " Ada " ] ca n\'t', '" 1[ Ada ] " can\'t') == 0


@given(st.text("abc'", min_size=1, max_size=14), st.data())
@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
def test_mentions_match_exactly_when_their_characters_do(text, data):
    text = f"x{text}".replace("''", "'x").replace("''", "'x")
    sides, characters = [], []
    for _ in ("key", "response"):
        edges = sorted({0, len(text), *data.draw(st.sets(st.integers(0, len(text))))})
        ends = st.sets(st.integers(0, len(edges) - 1), min_size=2, max_size=2)
        spans = data.draw(st.sets(ends.map(lambda two: tuple(sorted(two))), min_size=1))
        words = [text[start:end] for start, end in pairwise(edges)]
        sides.append([Document("d", words, chains=[list(spans)])])
        characters.append({(edges[start], edges[end]) for start, end in spans})
    assert score(*sides).totals("mentions")[0] == len(characters[0] & characters[1])


def test_a_mention_that_cuts_a_word_is_pointed_out_and_is_an_error():
    key, response = "1[ Ada ] likes 1[ @Ada ] .", "1[ Ada ] likes @ 1[ Ada ] ."
    with pytest.warns(CorefkitWarning, match="1 of the response's mentions.*'Ada' in '@Ada'"):
        assert [found(key, response, match=how) for how in ("exact", "partial")] == [1, 2]
        assert list(find_errors([marked(response)], [marked(key)]).cause) == ["wrong boundaries"]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("[Ada]1 sold [her]1 ship. It was old.", "word 4 .*her boat .*her ship"),
        ("[Ada]1 sold [her]1 boat.", "word 6 .*It was old.*and then ends"),
        ("[Ada]1 sold [her]1 boat. It was old. [She]1 left.", "and then ends.*She left"),
    ],
)
def test_a_different_text_is_refused_by_showing_where(cli, tmp_path, answer, shown):
    (tmp_path / "d1.txt").write_text(answer)
    outcome = cli("score", KEY, tmp_path / "d1.txt")
    assert (outcome.status, outcome.out) == (2, "")
    assert re.search(f"d1.txt.*another text.*{shown}", outcome.err)


def test_an_answer_may_have_chatter_around_it_and_any_file_name(cli, tmp_path):
    answer = (RESPONSES / "d1.txt").read_text(encoding="utf-8")
    for name, text in (("d1.txt", f"Here it is:\n\n{answer}\nHope it helps!"), ("1.txt", answer)):
        (tmp_path / name).write_text(text, encoding="utf-8")
        assert as_json(cli, "score", KEY, tmp_path / name)["conll"] == 100


def test_a_name_pairs_with_or_without_part_zero():
    whole, part = (marked("1[ a ] 1[ b ]", name) for name in ("x", "x_0"))
    assert score([whole], [part]).conll == score([part], [whole]).conll == 100
    with pytest.raises(CorefkitError, match="both answer"):
        score([whole], [whole, part])


def test_scores_equal_the_corefud_scorers(shared):
    folder = shared / "scoring-heads"
    rows = json.loads((folder / "expected.json").read_text())
    assert rows
    for row in rows:
        key, response = (corefkit.read(folder / row.pop(side)) for side in ("key", "response"))
        scores = score(key, response, match=row.pop("match"), singletons=row.pop("singletons"))
        assert {metric: scores[metric]["f1"] for metric in row} == pytest.approx(row, abs=0.0051)


@pytest.mark.parametrize(
    ("response", "exact", "head", "partial"),
    [
        ("see 1[ the old *boat ] there", 1, 1, 1),
        ("see the 1[ old *boat ] there", 0, 1, 1),
        ("see 1[ the old *boat there ]", 0, 1, 0),
        ("see 1[ the *old ] boat there", 0, 0, 0),
        ("see 1[ *the old boat ] there", 1, 0, 1),
        ("see the 1[ old 2[ boat ] ] there", 0, 1, 1),
    ],
)
def test_what_each_match_accepts(response, exact, head, partial):
    key = "see 1[ the old *boat ] there"
    counts = [found(key, response, match=how) for how in ("exact", "head", "partial")]
    assert counts == [exact, head, partial]


def test_mentions_that_share_a_head_are_paired_by_overlap():
    key = marked("1[ 2[ *Ada ] and Bo Ray ] : 1[ they ] like 2[ her ]")
    key.heads[0, 4] = 0
    response = marked("1[ 2[ *Ada ] and Bo ] Ray : 1[ they ] like 2[ her ]")
    response.heads[0, 3] = 0
    assert score([key], [response], match="head").conll == 100


def test_heads_come_from_the_file_or_else_the_parse_and_the_signature_says_which():
    key = marked("1[ The old boat ] sank , and 1[ it ] was lost .")
    response = [marked("The 1[ *old boat ] sank , and 1[ it ] was lost .")]
    parsed = score([key], response, match="head")
    assert parsed.conll == 100
    assert parsed.signature.endswith("|match:head|singletons:keep|heads:parse")
    own = score([replace(key, heads={(0, 3): 0})], response, match="head")
    assert (own["muc"]["f1"], own.signature.rpartition("|")[2]) == (0, "heads:file")
    with pytest.raises(CorefkitError, match="same key, match"):
        paired_difference(parsed, score([key], response))
    with pytest.raises(CorefkitError, match="'exact', 'head' or 'partial'"):
        score([key], response, match="fuzzy")


def test_a_parsed_name_has_the_head_that_the_keys_file_would_give_it():
    key = "Yesterday 1[ *Mary Smith , a doctor ] said that 1[ *she ] left ."
    response = "Yesterday 1[ Mary Smith ] , a doctor said that 1[ she ] left ."
    assert found(key, response, match="head") == 2


def test_the_command_scores_zero_mentions(cli, tmp_path):
    rows = [("1", "Ada", "Entity=(e1)"), ("1.1", "_", "Entity=(e1)"), ("2", "ran", "_")]
    path = tmp_path / "zero.conllu"
    path.write_text("".join("\t".join([*row[:2], *"_" * 7, row[2]]) + "\n" for row in rows) + "\n")
    assert as_json(cli, "score", path, path)["muc"]["counts"] == [1, 1, 1, 1]


def test_every_command_gives_a_response_the_scores_of_the_model_that_wrote_it(cli, tmp_path):
    dev, response = SAMPLE / "dev", tmp_path / "sieve.jsonl"
    cli("predict", dev, "--model", "sieve", "--to", "jsonl", "--out", response)
    options = ("--match", "head", "--by", "genre")
    model = as_json(cli, "eval", dev, "--model", "sieve", *options)
    assert model["conll"] > as_json(cli, "eval", dev, "--model", "sieve")["conll"]
    for command in (["score", "sample"], ["eval", "sample", "--response"]):
        answer = as_json(cli, *command, response, *options)
        assert answer["conll"] == model["conll"]
        assert answer["by_genre"]["news"]["lea"] == model["by_genre"]["news"]["lea"]
    rows = as_json(cli, "compare", "sample", "sieve", response, "--match", "head")
    rows += as_json(cli, "ablate", dev, "--system", "sieve", "--only", "pronouns", *options[:2])[:1]
    assert [row["conll"] for row in rows] == [model["conll"]] * 3
    table = cli("score", dev, response, "--by", "document", "--columns", "muc_recall,conll").out
    assert re.search(r"^Document +MUC R +CoNLL$", table, re.MULTILINE)


def test_the_errors_of_a_response_follow_the_match():
    key = [marked("1[ Ada ] sold 2[ the old boat ] . 2[ It ] pleased 1[ her ] .")]
    response = [marked("Ada sold the 2[ old boat ] . 2[ It ] pleased 2[ her ] .")]
    exact, head = (find_errors(response, key, match=how) for how in ("exact", "head"))
    assert list(exact.cause) == ["wrong boundaries", "wrong antecedent"]
    assert head[["anaphor", "antecedent", "gold_antecedent"]].values.tolist() == [
        ["her", "It", "Ada"]
    ]
    assert evaluate(response, key, match="head").accuracy.resolved["all"] == 1


def test_head_match_forgives_a_systems_wrong_boundaries():
    dev, sieve = corefkit.read("sample", split="dev"), make_system("sieve")
    exact, head = (find_errors(sieve, dev, match=how).cause for how in ("exact", "head"))
    assert (head == "wrong boundaries").sum() < (exact == "wrong boundaries").sum()


def test_the_error_page_takes_a_response_and_never_overwrites_it(cli, tmp_path):
    response, page = tmp_path / "d1.txt", tmp_path / "errors.html"
    response.write_text("[Ada]1 sold [her]2 boat. [It]1 was old.")
    outcome = cli("errors", KEY, "--response", response, "--out", page)
    assert "1 missed and 1 wrong links" in outcome.err
    assert "Errors of d1.txt" in page.read_text(encoding="utf-8")
    assert cli("errors", KEY, "--response", response, "--out", response).status == 2
    assert "Leave out the model" in cli("errors", KEY, "--response", response, "--model", "x").err
