"""Trees, Hobbs's search, the resolver built on it, and `corefkit hobbs`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corefkit.errors import InputError
from corefkit.syntax.trees import HobbsSearch, head_word, read_brackets
from corefkit.systems.classical.hobbs import walk_text, walk_trees

CASTLE = """
(S (NP (DT the) (Nom (NN castle) (PP (IN in) (NP (NNP Camelot)))))
   (VP (VBD remained)
       (NP (DT the) (Nom (NN residence) (PP (IN of) (NP (DT the) (NN king)))))
       (PP (IN until)
           (NP (Nom (CD 536))
               (SBAR (WRB when)
                     (S (NP (PRP he))
                        (VP (VBD moved) (NP (PRP it)) (PP (TO to) (NP (NNP London))))))))))
"""
GARDENER = """
(S (NP (NP (NNP Lyn) (POS 's)) (NN mom)) (VP (VBZ is) (NP (DT a) (NN gardener))))
(S (NP (NNP Craige)) (VP (VBZ likes) (NP (PRP her))))
"""


def proposed_heads(brackets, pronoun):
    read = read_brackets(brackets)
    search, word = HobbsSearch(read.trees), read.words.index(pronoun)
    sentence = len(read.trees) - 1
    start = next(n for n in search.noun_phrases[sentence] if (n.start, n.end) == (word, word + 1))
    return [read.words[head_word(node, read.tags)] for node, _ in search.proposals(start, sentence)]


@pytest.mark.parametrize(
    ("brackets", "pronoun", "heads"),
    [
        (CASTLE, "it", ["536", "castle", "residence", "Camelot", "king"]),
        (GARDENER, "her", ["mom", "Lyn", "gardener"]),
        # The path comes through the nominal, so the driver is not proposed.
        (
            "(NP (DT a) (Nom (NN driver) (PP (IN of) (NP (PRP$ his) (NN truck)))))",
            "his",
            [],
        ),
        (
            "(NP (NP (DT a) (NN driver)) (PP (IN in) (NP (PRP$ his) (NN truck))))",
            "his",
            ["driver", "driver"],
        ),
        # To the right it takes the subject, but goes below no NP.
        (
            "(S (SBAR (IN When) (S (NP (PRP she)) (VP (VBD left))))"
            " (NP (NP (NNP Bo) (POS 's)) (NN aunt)) (VP (VBD waved)))",
            "she",
            ["aunt"],
        ),
    ],
)
def test_the_search_proposes_in_order(brackets, pronoun, heads):
    assert proposed_heads(brackets, pronoun) == heads


def test_the_resolver_takes_the_first_proposal_that_agrees():
    he, it = walk_trees(CASTLE)
    assert [(step.text.split()[:2], step.refusal) for step in he.steps] == [
        (["536", "when"], "is a time or a number"),
        (["the", "castle"], "differs in gender"),
        (["the", "residence"], "differs in gender"),
        (["Camelot"], "differs in gender"),
        (["the", "king"], None),
    ]
    # Hobbs reaches "residence" by knowing that castles do not move. Agreement cannot.
    assert [step.text for step in it.steps] == [he.steps[0].text, "the castle in Camelot"]
    (her,) = walk_trees(GARDENER)
    assert [step.text for step in her.steps] == [her.accepted.text] == ["Lyn 's mom"]


@pytest.mark.parametrize(
    ("text", "antecedent"),
    [
        ("Lyn's mom is a gardener. Craige likes her.", "Lyn 's mom"),
        ("Mary sold her boat.", "Mary"),
        ("Susan came in. Mary saw her.", "Susan"),
        ("Susan came in. Mary saw herself.", "Mary"),
        ("The boats sank. He wept.", None),
    ],
)
def test_the_search_runs_on_trees_made_from_dependencies(text, antecedent):
    (walk,) = walk_text(text)
    assert (walk.accepted and walk.accepted.text) == antecedent


def test_treebank_traces_and_function_tags_are_read():
    read = read_brackets(
        "( (S (NP-SBJ-1 (NNP Bo)) (VP (VBD tried) (S (NP-SBJ (-NONE- *-1)) (VP (TO to) "
        "(VB go)))) (-RRB- -RRB-)) )\n(S (NP (-NONE- *)))\n(S (NP (-NONE- *)) (VP (VB Stop)))"
    )
    assert read.words == ["Bo", "tried", "to", "go", ")", "Stop"]
    assert read.sentence_starts == [0, 5]
    assert [(n.start, n.end) for t in read.trees for n in t.breadth_first() if n.is_np] == [(0, 1)]


@given(st.lists(st.sampled_from(["(", ")", "(NP", "(S", "(PRP it)", "(-NONE- *)", "x", "\n"])))
def test_any_brackets_are_read_or_refused(pieces):
    try:
        read = read_brackets(" ".join(pieces))
    except InputError as error:
        assert 1 <= error.line <= pieces.count("\n") + 1
    else:
        assert sum(tree.end - tree.start for tree in read.trees) == len(read.words)
        assert all(n.start < n.end for tree in read.trees for n in tree.breadth_first())


def test_the_command_prints_the_walk(cli, tmp_path):
    file = tmp_path / "trees.mrg"
    file.write_text(CASTLE)
    result = cli("hobbs", file)
    assert result.status == 0
    assert result.out.splitlines()[-3:] == [
        '"it" in sentence 1 -> "the castle in Camelot"',
        '  1. "536 when he moved it to London" (an enclosing NP): '
        "refused, it is a time or a number",
        '  2. "the castle in Camelot" (left of the path, below a higher NP or S): accepted',
    ]
    file.write_text("Mary sold her boat.")
    assert cli("hobbs", file, "--text").out.startswith('"her" in sentence 1 -> "Mary"')
    file.write_text("(S (VP (VB Stop)))")
    result = cli("hobbs", file)
    assert (result.status, result.out) == (0, "")
    assert "found no form of he" in result.err


@pytest.mark.parametrize(
    ("content", "line", "advice"),
    [
        ("(S (VP (VB Go)))\n(S (NP (PRP it))\n", 2, "1 unclosed"),
        ("(S (VP (VB Go)))\n\n)", 3, "stray ')'"),
        ("(S (NP the dog))", 1, "(TAG word)"),
        ("Mary sold her boat.", 1, "--text"),
        ("", 1, "expected trees"),
    ],
)
def test_the_command_refuses_bad_trees(cli, tmp_path, content, line, advice):
    file = tmp_path / "trees.mrg"
    file.write_text(content)
    result = cli("hobbs", file)
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith(f"{file}:{line}: ")
    assert advice in result.err


@pytest.mark.parametrize(
    "trees",
    [
        "(S (NP (Det The) (Nominal (Noun dogs))) (VP (Verb saw) (NP (Proper-Noun Mary))))"
        "(S (NP (Pronoun They)) (VP (Verb liked) (NP (Pronoun her))))",
        "(S (NP (Det The) (N dogs)) (VP (V saw) (NP (PropN Mary))))"
        "(S (NP (Pro They)) (VP (V ate) (NP (Det her) (Nom (N lunch)))))",
    ],
)
def test_a_textbooks_labels_are_read(trees):
    assert [walk.accepted.text for walk in walk_trees(trees)] == ["The dogs", "Mary"]


def test_a_tree_with_no_known_label_is_reported():
    with pytest.warns(UserWarning, match="tree 2 has no label .*'TP', 'DP'"):
        walk_trees("(S (NP (NNP Ada)) (VP (VBD left))) (TP (DP (D She)) (VP (V ran)))")
