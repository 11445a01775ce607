"""Zero and discontinuous mentions score as in the CorefUD scorer, and survive CoNLL-U."""

import json
from dataclasses import replace

import pytest

import corefkit
from corefkit.document import NodeMention
from corefkit.evaluation import score
from corefkit.formats import write

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")


@pytest.fixture
def document(tmp_path):
    """From rows of an ID, a word, its dependencies and its brackets."""

    def document(*rows):
        lines = ["# newdoc id = d", "# global.Entity = eid-etype-head"]
        for number, word, dependencies, brackets in map(str.split, rows):
            misc = "_" if brackets == "_" else f"Entity={brackets}"
            lines.append("\t".join([number, word, *"_" * 6, dependencies, misc]))
        (tmp_path / "d.conllu").write_text("\n".join(lines) + "\n\n")
        return corefkit.read(tmp_path / "d.conllu")[0]

    return document


def rewritten(documents, path):
    """The same chains in new lists, so that the writer cannot copy the file's brackets."""
    copies = [
        replace(d, node_chains=d.node_chains._replace(chains=[*d.whole_chains])) for d in documents
    ]
    write(copies, path)
    return corefkit.read(path)


def mentions(document):
    return sorted(sorted(map(document.nodes_of, chain)) for chain in document.whole_chains)


@pytest.mark.parametrize(("dependency", "f1"), [("2:nsubj", 100), ("2:obj", 100), ("1:nmod", 0)])
def test_a_zero_is_matched_by_what_it_depends_on_wherever_it_stands(document, dependency, f1):
    key = document("1 Ada _ (e1--1)", "1.1 _ 2:nsubj (e1--1)", "2 ran _ _")
    response = document("1 Ada _ (e1--1)", "2 ran _ _", f"2.1 _ {dependency} (e1--1)")
    assert score(key, response, singletons="drop")["muc"]["f1"] == f1


def test_a_zero_that_the_response_lacks_costs_recall_and_prediction_never_sees_it(document):
    key = document("0.1 _ 1:nsubj (e1--1)", "1 ran _ _", "2 Ada _ (e1--1)", "3 she _ (e1--1)")
    assert score(key, key.with_chains(key.chains))["muc"]["counts"] == [1, 2, 1, 1]
    assert key.without_chains().whole_chains == []
    assert replace(key, chains=[[(0, 1)]]).whole_chains == [[(0, 1)]]


@pytest.mark.parametrize(("match", "found"), [("exact", 0), ("partial", 0), ("head", 1)])
def test_a_discontinuous_mention_is_not_its_whole_span(document, match, found):
    key = document("1 red _ (e1[1/2]--2)", "2 and _ _", "3 cells _ (e1[2/2]--2)")
    response = document("1 red _ (e1--3", "2 and _ _", "3 cells _ e1)")
    assert key.whole_chains == [[NodeMention(((0, 0), (2, 0)), (2, 0))]]
    assert score(key, response, match=match)["mentions"]["counts"][0] == found


def test_both_kinds_are_written_with_their_heads(document, tmp_path):
    key = document(
        "0.1 _ 1:nsubj (e1--1)",
        "1 red _ (e1[1/2]--3(e2--2",
        "1.1 _ 3:conj e1[1/2])",
        "2 and _ e2)",
        "3 cells _ (e1[2/2]--3)",
    )
    assert rewritten([key], tmp_path / "out.conllu")[0].whole_chains == key.whole_chains


def test_scores_equal_those_of_the_corefud_scorer(shared):
    folder = shared / "scoring-heads"
    for case in json.loads((folder / "expected-zeros.json").read_text()):
        key, response = (corefkit.read(folder / case[side]) for side in ("key", "response"))
        scores = score(key, response, match=case["match"], singletons=case["singletons"])
        for metric in ("muc", "bcub", "ceafe", "lea"):
            assert scores[metric]["f1"] == pytest.approx(case[metric], abs=0.0051), case


@pytest.mark.parametrize("name", ["zeros", "discontinuous"])
def test_real_files_come_back_whole(shared, tmp_path, name):
    path, out = shared / "scoring-heads" / f"{name}.key.conllu", tmp_path / "out.conllu"
    key = corefkit.read(path)
    write(key, out)
    assert out.read_bytes() == path.read_bytes()
    again = rewritten(key, out)
    assert list(map(mentions, again)) == list(map(mentions, key))
    assert score(key, again, match="head").conll == pytest.approx(100)
