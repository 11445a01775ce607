import json
import random
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import corefkit
from corefkit import CorefkitError, CorefkitWarning, Document
from corefkit.corpora import SAMPLE
from corefkit.evaluation import conll_f1, score, score_chains

METRICS = ["mentions", "muc", "bcub", "ceafm", "ceafe", "blanc", "lea"]


def chains(text):
    """`"ab cd"` is two chains of two one-word mentions."""
    return [[(ord(c) - ord("a"), ord(c) - ord("a") + 1) for c in chain] for chain in text.split()]


def document(name, text, genre=None, length=26):
    return Document(name, ["word"] * length, chains=chains(text), genre=genre)


def group(labels):
    """Word `i` is a mention in chain `labels[i]`, or in none for 0."""
    grouped = {}
    for index, label in enumerate(labels):
        grouped.setdefault(label, []).append((index, index + 1))
    return [chain for label, chain in grouped.items() if label]


clusterings = st.lists(st.integers(0, 7), max_size=30).map(group)


@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
def test_counts_equal_the_reference_scorers(shared):
    folder = shared / "scoring"
    rows = json.loads((folder / "expected.json").read_text())
    assert rows
    for row in rows:
        key, response = folder / row.pop("key"), folder / row.pop("response")
        scores = score(corefkit.read(key), corefkit.read(response))
        for metric, counts in row.items():
            assert scores.totals(metric) == pytest.approx(counts), (response.name, metric)


@pytest.mark.parametrize(
    ("metric", "recall", "precision"),
    [
        ("mentions", 6 / 7, 6 / 8),
        ("muc", 2 / 5, 2 / 5),
        ("bcub", 35 / 84, 1 / 2),
        ("ceafm", 4 / 7, 4 / 8),
        ("ceafe", 1.3 / 2, 1.3 / 3),
        ("blanc", (2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2),
        ("lea", 5 / 21, 1 / 3),
    ],
)
def test_the_worked_example(metric, recall, precision):
    result = score_chains([chains("abc defg")], [chains("ab cd fghi")])[metric]
    assert [result["recall"], result["precision"]] == pytest.approx([100 * recall, 100 * precision])


@given(clusterings.filter(lambda key: any(len(chain) > 1 for chain in key)))
def test_the_key_scores_100(key):
    scores = score_chains([key], [key[::-1]])
    assert [scores[metric]["f1"] for metric in METRICS] == pytest.approx([100] * len(METRICS))


@given(clusterings, clusterings)
def test_blanc_counts_equal_those_of_listing_every_pair(key, response):
    def pairs(side):
        linked = {pair for chain in side for pair in combinations(chain, 2)}
        every = set(combinations(sorted(span for chain in side for span in chain), 2))
        return linked, every - linked

    scores = score_chains([key], [response])
    halves = ["blanc_coref", "blanc_noncoref"]
    for half, right, given_ in zip(halves, pairs(key), pairs(response), strict=True):
        common = len(right & given_)
        assert scores.totals(half) == [common, len(right), common, len(given_)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("error")
def test_ceaf_on_many_chains_finds_the_alignment_that_scipy_finds(seed):
    rng = random.Random(seed)
    length = rng.randint(1200, 6000)
    key, response = (
        group(rng.choices(range(rng.randint(700, 900)), k=length - unfound)) for unfound in (0, 300)
    )
    key.insert(0, [(length, length + 1)])  # A chain that the response has no part of.
    chain_of = {span: number for number, chain in enumerate(response) for span in chain}
    common = np.zeros((len(key), len(response)))
    for number, chain in enumerate(key):
        np.add.at(common[number], [chain_of[span] for span in chain if span in chain_of], 1)
    dice = 2 * common / np.add.outer(list(map(len, key)), list(map(len, response)))
    scores = score_chains([key], [response])
    for metric, similarity in (("ceafm", common), ("ceafe", dice)):
        best = similarity[linear_sum_assignment(similarity, maximize=True)].sum()
        assert scores.totals(metric)[0] == pytest.approx(best)


@given(st.lists(st.tuples(clusterings, clusterings), max_size=4), st.sampled_from(["keep", "drop"]))
def test_conll_f1_agrees_with_the_full_scorer(pairs, singletons):
    keys, responses = [key for key, _ in pairs], [response for _, response in pairs]
    full = score_chains(keys, responses, singletons)
    assert conll_f1(keys, responses, singletons) == pytest.approx(full.conll)
    assert full.conll == pytest.approx(sum(full[m]["f1"] for m in ("muc", "bcub", "ceafe")) / 3)


def test_a_book_whose_chains_all_compete_for_partners():
    spans = [(4 * index, 4 * index + 1) for index in range(50_000)]
    key = [spans[index : index + 2] for index in range(0, 50_000, 2)]
    response = [spans[index : index + 2] for index in range(1, 49_999, 2)]
    assert score_chains([key], [response]).totals("ceafm") == [24_999, 50_000, 24_999, 49_998]


def test_singletons_are_dropped_from_both_sides():
    key, response = [chains("ab c")], [chains("ab d")]
    assert score_chains(key, response).totals("mentions") == [2, 3, 2, 3]
    assert score_chains(key, response, "drop").conll == 100


def test_a_repeated_span_counts_once_in_its_first_chain():
    assert score_chains([chains("ab cd")], [chains("aab bcd")]).conll == 100


def test_blanc_leaves_out_a_kind_of_pair_that_the_key_lacks():
    assert score_chains([chains("abc")], [chains("ab c")])["blanc"]["f1"] == pytest.approx(50)
    assert score_chains([chains("a b c")], [chains("ab c")])["blanc"]["f1"] == pytest.approx(80)


def test_documents_are_paired_by_name_and_can_be_broken_down():
    key = [document("x", "ab", "news"), document("y", "cd", "news"), document("z", "ef")]
    scores = score(key, [document("z", ""), key[1], key[0]])
    assert {name: part.conll for name, part in scores.by_genre().items()} == {
        "news": 100,
        "unknown": 0,
    }
    assert scores.by_document()["y"].signature == score(key[1:2], key[1:2]).signature
    assert scores.subset([True, False, True]).names == scores.subset([0, 2]).names == ("x", "z")


def test_a_missing_document_counts_as_empty_with_a_warning():
    key = [document("x", "ab"), document("y", "cd")]
    with pytest.warns(CorefkitWarning, match="1 of the key's 2 documents.*'y'"):
        assert score(key, key[:1]).totals("muc") == [1, 2, 1, 1]


def test_a_key_without_chains_is_pointed_out():
    with pytest.warns(CorefkitWarning, match="no chains"):
        assert score([document("x", "")], [document("x", "ab")]).conll == 0


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ([document("other", "ab")], "'other' is not in the key"),
        ([document("x", "ab", length=25)], "25 tokens in the response and 26 in the key"),
        ([document("x", "ab")] * 2, "two documents named 'x'"),
    ],
)
def test_a_response_to_other_data_is_refused(response, cause):
    with pytest.raises(CorefkitError, match=cause):
        score([document("x", "ab")], response)


def test_bad_arguments_are_refused():
    with pytest.raises(CorefkitError, match="'keep' or 'drop'"):
        conll_f1([], [], "remove")
    with pytest.raises(CorefkitError, match="1 keys and 0 responses"):
        score_chains([[]], [])
    with pytest.raises(CorefkitError, match="no documents"):
        score([], [])


def test_the_signature_records_the_key_and_the_settings():
    one, other = [document("x", "ab")], [document("x", "ac")]
    assert score(one, one).signature == score(one, other).signature != score(other, one).signature
    signature = score(one, one, singletons="drop", settings={"mentions": "gold"}).signature
    assert signature.endswith("|singletons:drop|mentions:gold")


def test_the_command_takes_the_split_that_the_response_answers(cli):
    outcome = cli("score", SAMPLE, SAMPLE / "dev", "--json", "--singletons", "drop")
    scores = json.loads(outcome.out)
    assert set(scores) == {*METRICS, "conll", "signature"}
    assert set(scores["lea"]) == {"counts", *scores["blanc"]} > {"recall", "precision", "f1"}
    assert scores["conll"] == pytest.approx(100)
    assert "documents:3|match:exact|singletons:drop" in scores["signature"]
    assert "warning" not in outcome.err


def test_the_command_prints_a_table_and_warns_of_missing_documents(cli):
    outcome = cli("score", SAMPLE / "dev", SAMPLE / "dev" / "news_museum.conll")
    assert outcome.status == 0
    assert all(title in outcome.out for title in ("MUC", "BLANC", "LEA", "CoNLL", "corefkit:"))
    assert "warning: 2 of the key's 3 documents" in outcome.err


def test_the_command_names_the_file_and_line_of_an_unknown_document(cli):
    response = SAMPLE / "dev" / "news_museum.conll"
    outcome = cli("score", SAMPLE, response, "--split", "test")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.splitlines()[-1].startswith(f"{response}:1: ")


def test_scoring_files_loads_neither_spacy_nor_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "corefkit", "score", "sample", "sample"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert {"numpy", "spacy", "pandas"}.intersection(imports) == {"numpy"}
