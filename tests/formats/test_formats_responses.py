"""Other tools' output, language models' answers, and annotation that is not understood."""

import json
import shutil
from pathlib import Path

import pytest

import corefkit
from corefkit import CorefkitWarning
from corefkit.corpora.check import check
from corefkit.evaluation import score

FOLDER = Path(__file__).parents[1] / "data" / "more-formats"
TEXT = "Ada sold her boat. It was old."
WORDS = ["Ada", "sold", "her", "boat", ".", "It", "was", "old", "."]
CHAINS = [[(0, 1), (2, 3)], [(2, 4), (5, 6)]]
INCLUSIVE = [[[0, 0], [2, 2]], [[2, 3], [5, 5]]]
CHARACTERS = [[[0, 3], [9, 12]], [[9, 17], [19, 21]]]
ANSWER = "[Ada]₁ sold [[her]₁ boat]₂. [It]₂ was old."


@pytest.fixture
def response(tmp_path):
    def read(content, name="d1.txt"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return corefkit.read(tmp_path / name, response=True)

    return read


RECORDS = {
    "characters": {"text": TEXT, "char_clusters": CHARACTERS},
    "fastcoref": {"text": TEXT, "clusters": CHARACTERS, "clusters_strings": [["Ada", "her"]]},
    "flat tokens": {"tokens": WORDS, "clusters": INCLUSIVE},
    "flat tokens with their text": {"tokens": WORDS, "text": TEXT, "clusters": INCLUSIVE},
    "AllenNLP": {"document": WORDS, "clusters": INCLUSIVE},
    "Maverick": {"tokens": WORDS, "clusters_token_offsets": INCLUSIVE, "clusters_token_text": []},
    "an answer": {"response": f"```\n{ANSWER}\n```"},
    "an answer beside its prompt": {"text": TEXT, "output": ANSWER},
}


@pytest.mark.parametrize("layout", RECORDS)
@pytest.mark.parametrize("save", [dict, lambda one: json.dumps([one], indent=2)])
@pytest.mark.filterwarnings("error::corefkit.CorefkitWarning")
def test_json_of_other_tools(response, layout, save):
    [document] = response(save({"doc_key": "d"} | RECORDS[layout]))
    assert (document.name, document.words, document.chains) == ("d", WORDS, CHAINS)


def test_a_response_is_its_predicted_clusters_and_a_key_is_not(response, tmp_path):
    record = {"sentences": [WORDS], "clusters": INCLUSIVE, "predicted_clusters": [[[0, 0], [5, 5]]]}
    with pytest.warns(CorefkitWarning, match='"predicted_clusters" is read'):
        assert response(record)[0].chains == [[(0, 1), (5, 6)]]
    with pytest.warns(CorefkitWarning, match='"clusters" is read'):
        assert corefkit.read(tmp_path / "d1.txt")[0].chains == CHAINS


def test_inclusive_character_ends_are_refused(response):
    with pytest.raises(corefkit.CorefkitError, match=r"\[0, 2\] is 'Ad'"):
        response({"text": TEXT, "clusters": [[[0, 2], [9, 11]]]})


@pytest.mark.parametrize(
    "answer",
    [
        ANSWER,
        "[Ada]1 sold [[her]1 boat]2. [It]2 was old.",
        "[Ada](#cluster_0) sold [[her](#cluster_0) boat](#cluster_1). [It](#cluster_1) was old.",
        "[Ada]_1 sold [[her]_{1} boat]<sub>2</sub>. [It](2) was old.",
        "**[Ada]₁** sold [ [her] ₁ boat ]₂. [**It**]₂ was old.",
        "\x1b[0;36m[Ada]₁\x1b[0m sold [[her]₁ boat]₂. [It]₂ was old.",
        f"Here is the annotated text:\n\n{ANSWER}\n",
        f"Sure!\r\n```text\r\n{ANSWER}\r\n```\r\nNote that [It]₂ is the boat.",
        f"Input:\n```\n{TEXT}\n```\nOutput:\n```\n{ANSWER}",
        f"<think>[Ada]₂, perhaps?</think>\n{ANSWER}",
    ],
)
@pytest.mark.filterwarnings("error::corefkit.CorefkitWarning")
def test_bracketed_answers(response, answer):
    [document] = response(answer)
    assert (document.name, document.words, document.chains) == ("d1", WORDS, CHAINS)


@pytest.mark.parametrize(
    ("answer", "slip"),
    [(ANSWER.replace("was", "[was"), "never closed"), (ANSWER.replace("old.", "old]₃."), "opened")],
)
def test_a_lone_bracket_is_reported_and_the_rest_is_read(response, answer, slip):
    with pytest.warns(CorefkitWarning, match=slip):
        [document] = response(answer)
    assert (document.text, document.chains) == (TEXT, CHAINS)


def test_brackets_with_no_label_are_text(response):
    [document] = response("[The boat [sic]]₁ sank [3]. [It]₁ was old.")
    assert document.text == "The boat [sic] sank [3]. It was old."
    assert document.chains[0][0] == (0, 5)


def test_headings_name_documents_but_a_markdown_title_does_not(response):
    documents = response(f"# a b\n{ANSWER}\n\n# Title\n\nMore.\n\n# nw/c\n{ANSWER}\n\n")
    assert [(one.name, len(one.words)) for one in documents] == [("a b", 13), ("nw/c", 9)]


def test_litbanks_brat_has_the_words_and_sentences_of_its_conll(tmp_path):
    shutil.copy(FOLDER / "brat_label_chains.txt", tmp_path)
    marks = (FOLDER / "brat_label_chains.ann").read_text() + "R1\tappos Arg1:T1 Arg2:T4\n"
    (tmp_path / "brat_label_chains.ann").write_text(marks)
    [brat], [conll] = corefkit.read(tmp_path), corefkit.read(FOLDER / "inner_numbers.conll")
    assert (brat.sentences, brat.chains) == (conll.sentences, conll.chains)


def test_a_type_that_ends_in_a_number_is_no_chain(response, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    [document] = response("T1\tIL-2 0 3\tAda\nT2\tIL-2 9 12\ther\n", "a.ann")
    assert document.chains == [[(0, 1)], [(2, 3)]]
    [document] = response("T1\tCluster_2 0 3\tAda\nT2\tCluster_2 9 12\ther\n", "a.ann")
    assert document.chains == CHAINS[:1]


def conllu(*miscs):
    return "".join(f"{n}\tw\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for n, misc in enumerate(miscs, 1))


NOT_UNDERSTOOD = {
    "a.conllu": conllu("Coref=(1)", "Coref=(1)"),
    "b.conllu": "# coref_chains = [[1, 2]]\n" + conllu("_", "_"),
    "a.jsonl": json.dumps({"sentences": [WORDS], "clusters": [], "system_chains": INCLUSIVE}),
    "a.ann": "T1\tPerson 0 3\tAda\nT2\tPerson 9 12\ther\nA1\tChainId T1 7\nA2\tChainId T2 7\n",
    "b.ann": "T1\tP1 0 3\tAda\nT2\tP1 9 12\ther\nT3\tP2 19 21\tIt\n",
    "a.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Span|cluster\n1-1\t0-3\tAda\t7\n",
}


@pytest.mark.parametrize("name", NOT_UNDERSTOOD)
def test_what_looks_like_coreference_and_is_not_read_is_reported(response, tmp_path, name):
    (tmp_path / name).with_suffix(".txt").write_text(TEXT)
    with pytest.warns(CorefkitWarning, match="not understood"):
        response(NOT_UNDERSTOOD[name], name)
    [problem] = check(tmp_path / name).problems
    assert "not understood" in problem


def test_heads_count_empty_nodes_and_zero_mentions_are_counted(response):
    rows = conllu("Entity=(e1-x-3", "_", "Entity=e1)").splitlines(keepends=True)
    rows.insert(1, "1.1\t_\t_\t_\t_\t_\t_\t_\t_\tEntity=(e2-x-1)\n")
    with pytest.warns(CorefkitWarning, match="empty node"):
        [document] = response("# global.Entity = eid-etype-head\n" + "".join(rows))
    assert (document.heads, document.zero_mentions) == ({(0, 3): 1}, 1)
    assert (document.without_chains().heads, document.without_chains().zero_mentions) == (None, 0)


def test_universal_anaphora_nests_gives_heads_and_leaves_out_what_does_not_refer(response):
    cells = [
        "(EntityID=1-Pseudo|MarkableID=m1)",
        "(EntityID=2|MarkableID=m2|Min=3(EntityID=3)",
        ")",
    ]
    rows = "".join(f"{n}  w  {'_  ' * 8}{cell}  _  _\n" for n, cell in enumerate(cells, 1))
    with pytest.warns(CorefkitWarning, match="does not refer"):
        [document] = response(rows)
    assert (document.chains, document.heads) == ([[(1, 2)], [(1, 3)]], {(1, 3): 2})


def test_wl_coref_gives_parts_speakers_and_heads(response):
    record = json.loads((FOLDER / "wl_coref.jsonlines").read_text())
    [document] = response(record | {"part_id": 2, "speaker": ["A"] * 11, "head2span": [[2, 0, 3]]})
    assert (document.name, document.speakers[0], document.heads) == (
        "nw_porter_2",
        "A",
        {(0, 3): 2},
    )


def test_label_studio_takes_no_cancelled_annotation_and_no_bridging(response):
    [task] = json.loads((FOLDER / "label_studio.json").read_text())
    task["annotations"][0]["result"][-1]["labels"] = ["Bridging"]
    task["annotations"].insert(0, {"result": [], "was_cancelled": True})
    assert sorted(map(len, response([task])[0].chains)) == [1, 1, 2]


@pytest.mark.parametrize(
    "output",
    [
        {"response": TEXT},
        {"response": "I cannot help with that."},
        {"generated_text": "[Ada]a sold [her]a boat."},
        {"predictions": []},
    ],
)
@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
def test_a_system_that_found_nothing_is_not_given_the_gold_chains(response, output):
    (document,) = response({"sentences": [WORDS], "clusters": INCLUSIVE} | output, "a.jsonl")
    assert document.chains == []


def test_brackets_in_a_field_that_is_not_read_are_reported(response):
    with pytest.warns(CorefkitWarning, match='"clusters" is read, and "mine" is not'):
        response({"sentences": [WORDS], "clusters": INCLUSIVE, "mine": ANSWER}, "a.jsonl")


def test_an_answer_may_mark_nothing_or_have_a_title(response):
    key = [corefkit.Document("d1", WORDS, chains=CHAINS)]
    with pytest.warns(CorefkitWarning, match="no mention in brackets"):
        assert score(key, response(TEXT)).conll == 0
    assert score(key, response(f"# Annotated text\n{ANSWER}")).conll == 100
