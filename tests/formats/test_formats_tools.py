"""Other tools' files: CRAFT, ECB+, Hugging Face's data sets, CoreNLP and spaCy."""

import json
from pathlib import Path

import pytest
import spacy

import corefkit
from corefkit import Document
from corefkit.errors import InputError
from corefkit.formats import write

FOLDER = Path(__file__).parents[1] / "data" / "tool-formats"

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")


def sample(name):
    return (FOLDER / name).read_text(encoding="utf-8")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "data").write_text(text, encoding="utf-8")
        return corefkit.read(tmp_path / "data", **options)

    return read


def test_ecb_has_its_sentences_and_chains_across_files(read):
    text = sample("ecb_token_rows.conll").replace("(3", "(1").replace("3)", "1)")
    [document] = read(text.replace("\tMaud\t", "\t \t"))
    assert (document.sentence_starts, document.words[11]) == ([0, 7, 13, 19], "_")
    assert document.chains[0] == [(0, 3), (7, 8), (13, 15), (19, 20)]


def test_letters_join_pieces_only_where_every_label_is_a_number(read):
    rows = "".join(f"d 0 {n} w ({label})\n" for n, label in enumerate(["1a", "a1", "1a"]))
    assert read(rows, format="conll")[0].chains == [[(0, 1), (2, 3)], [(1, 2)]]


def test_hugging_face_parts_have_names_and_speakers_in_either_shape(read):
    record = json.loads(sample("hf_ontonotes.jsonl"))
    record["sentences"][0]["speaker"] = "Maud"
    first, second = read(record)
    assert (first.name, second.name) == ("nw/demo/00/demo_0001_0", "nw/demo/00/demo_0001_1")
    assert (first.genre, first.speakers[6:8]) == ("nw", ["Maud", None])
    columns = {key: [one[key] for one in record["sentences"]] for key in record["sentences"][0]}
    assert read(record | {"sentences": columns}) == [first, second]


def test_corenlp_gives_heads_the_original_words_and_no_invented_speaker(read):
    record = json.loads(sample("corenlp.json"))
    record["sentences"][0]["tokens"][1] |= {"originalText": "olde", "speaker": "PER0"}
    [document] = read(record, format="corenlp")
    assert (document.words[1], document.heads[0, 3], document.speakers) == ("olde", 2, None)
    del record["corefs"]
    assert read(record)[0].chains == []
    assert read(sample("corenlp.xml"))[0].heads[3, 5] == 4


def test_corenlps_other_annotators_add_no_words(read):
    triple = "<openie><triple><object><tokens><token/></tokens></object></triple></openie>"
    text = sample("corenlp.xml")
    assert read(text.replace("</tokens>", f"</tokens>{triple}")) == read(text)


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"sentences": [{"part_id": 0, "words": ["Ada"]}]}, ["Ada"]),
        ({"sentences": [{"words": ["Ada"], "coref_spans": None}]}, ["Ada"]),
        ({"sentences": [{"tokens": {"id": [1], "text": ["Ada"]}}], "coref_chains": None}, ["Ada"]),
        ({"sentences": [], "corefs": {}}, []),
    ],
)
def test_a_tools_record_may_have_no_annotation(read, record, words):
    [document] = read(record)
    assert (document.words, document.chains) == (words, [])


def test_unknown_mentions_beside_words_are_reported(read):
    with pytest.warns(corefkit.CorefkitWarning, match="'mentions' looks like coreference"):
        read({"tokens": ["Ada", "left"], "mentions": [{"start": 0, "end": 1, "entity": 7}]})


def test_a_real_spacy_doc_is_read_without_its_white_space_or_head_chains(read):
    doc = spacy.blank("en")("🎈  Ada Pell\n\nsold her boat.")
    doc.spans["coref_head_clusters_1"] = [doc[3:4], doc[6:7]]
    doc.spans["coref_clusters_1"] = [doc[1:5], doc[6:7]]
    [document] = read(json.dumps(doc.to_json(), indent=1))
    assert document.words == ["🎈", "Ada", "Pell", "sold", "her", "boat", "."]
    assert (document.chains, document.sentence_starts) == ([[(1, 3), (4, 5)]], [])


def test_a_response_is_not_scored_by_the_gold_chains_beside_it(read):
    record = json.loads(sample("coref_data.jsonl")) | {"predicted_clusters": [[[0, 0], [9, 9]]]}
    assert read(record, response=True)[0].chains == [[(0, 1), (9, 10)]]


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("coref_data.jsonl", "[1, 2, 2]", "[1, 2, 6]", "no mention"),
        ("coref_data.jsonl", "coref_chains", "entities", '"sentences" holds'),
        ("hf_ontonotes.jsonl", "[1, 4, 5]", "[1, 4, 7]", "no mention"),
        ("corenlp.json", '"sentNum": 1', '"sentNum": 0', "counted from 1"),
        ("corenlp.xml", "<end>6</end>", "", "no mention"),
        ("corenlp.xml", "</root>", "", "not well formed"),
        ("corenlp.xml", "root>", "tree>", "starts with '<.xml"),
        ("spacy_doc.jsonl", '"end": 14, "label"', '"end": 13, "label"', "where tokens do"),
        ("spacy_doc.jsonl", '"The old', '" The old', "do not fit the text"),
        ("spacy_doc.jsonl", "coref_clusters_2", "my_chains_2", "could each be"),
        ("ecb_token_rows.conll", "True", "NN", "column 6"),
    ],
)
def test_a_fault_is_named(read, name, old, new, says):
    with pytest.raises(InputError, match=says):
        read(sample(name).replace(old, new))


@pytest.mark.parametrize("header", ["", "#begin document 1\n"])
@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("{word} 0 {n} _ -", 1),
        ("{word} 0 {n} NN -", 1),
        ("0 {n} {word} -", 3),
        ("d 0 {n} _ {word} -", 5),
    ],
)
def test_an_unknown_layout_of_columns_is_refused(read, header, row, column):
    rows = [row.format(word=word, n=n) for n, word in enumerate(["Ada", "sold", "her", "boat"])]
    try:
        [document] = read(header + "\n".join(rows), format="conll")
    except InputError as error:
        assert f"column {column}" in str(error)
    else:
        assert document.words == ["Ada", "sold", "her", "boat"]


def test_unknown_annotation_beside_a_text_is_named(read):
    with pytest.raises(InputError, match="'mentions'"):
        read({"text": "Ada left.", "mentions": [{"begin": 0, "end": 3}]})


def test_words_that_their_text_spells_otherwise_keep_their_offsets(tmp_path):
    text, offsets = "light-\nhouse <a> a", [(0, 12), (17, 18)]
    document = Document("d", ["lighthouse", "a"], [0], text=text, offsets=offsets)
    write(document, tmp_path / "d.jsonl")
    assert corefkit.read(tmp_path / "d.jsonl") == [document]
