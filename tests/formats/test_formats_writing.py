"""Writing: what is written reads back, and a file's own rows change only in their chains."""

import io
import json
import re
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitWarning, Document
from corefkit.formats import write

FOLDER = Path(__file__).parents[1] / "data" / "formats"

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")

# `/` and `-` start the escapes, which read as the words that they stand for.
WORDS = st.sampled_from(
    ["Ada", "(", ")", "#", "_", "-", "*", "7", "(3)", "|", "New York", "東屋", "🎈", "None", "O"]
) | st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="/-"), min_size=1)
NAMES = st.from_regex(r"([a-z]{2}/)?[A-Za-z0-9(]{1,5}( x|\))?(_[0-9]{1,4})?", fullmatch=True)


@st.composite
def documents(draw):
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=6), min_size=1, max_size=4))
    words = [word for sentence in sentences for word in sentence]
    ends = st.tuples(*[st.integers(0, len(words) - 1)] * 2)
    chains = [[], [], []]
    for start, end in draw(st.sets(ends.map(lambda ends: (min(ends), max(ends) + 1)), max_size=8)):
        chain = draw(st.sampled_from(chains))
        if not any(a < start < b < end or start < a < end < b for a, b in chain):
            chain.append((start, end))
    voices = [draw(st.sampled_from([None, "Ilse Marrow", "Speaker#2"])) for _ in sentences]
    speakers = [who for who, sentence in zip(voices, sentences, strict=True) for _ in sentence]
    name = draw(NAMES)
    return Document(
        name,
        words,
        list(accumulate(map(len, sentences[:-1]), initial=0)),
        chains,
        speakers if any(voices) else None,
        name[:2] if "/" in name else None,
    )


def written(documents, format):
    stream = io.StringIO(newline="")
    write(documents, stream, format)
    return stream.getvalue()


def read_back(documents, format, folder):
    (folder / "out").write_text(written(documents, format), encoding="utf-8", newline="")
    return corefkit.read(folder / "out")


@pytest.mark.parametrize("format", ["conll", "jsonl", "conllu"])
@given(originals=st.lists(documents(), min_size=1, max_size=3, unique_by=lambda d: d.name))
def test_what_is_written_reads_back(format, originals, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    first = read_back(originals, format, folder)
    for document in originals if format == "conll" else []:
        document.words = [word.replace(" ", "_") for word in document.words]
        document.speakers = document.speakers and [
            s and s.replace(" ", "_") for s in document.speakers
        ]
    assert first == originals
    assert read_back([d.with_chains(d.chains) for d in first], format, folder) == originals


def predicted(name):
    return [d.with_chains([[(0, 2), (1, 2), (4, 5)]]) for d in corefkit.read(FOLDER / name)]


@pytest.mark.parametrize(
    "name", ["ontonotes_bom_crlf.v4_gold_conll", "litbank.conll", "gum_typed.conll"]
)
def test_conll_changes_only_in_its_last_column(name):
    def without_last_column(text):
        return re.sub(r"(?m)(?<=[ \t])\S*(?=\r?$)", "", text)

    original = (FOLDER / name).read_bytes().decode("utf-8-sig")
    text = written(predicted(name), "conll")
    assert text != original
    assert without_last_column(text) == without_last_column(original)


@pytest.mark.parametrize("name", ["corefud.conllu", "ontogum.conllu"])
def test_conllu_changes_only_in_its_entities(name):
    def without_entities(text):
        text = re.sub(r"# global.Entity.*|\|Entity=[^|\n]*|Entity=[^|\n]*\|", "", text)
        return re.sub(r"Entity=.*", "_", text)

    original = (FOLDER / name).read_text(encoding="utf-8")
    text = written(predicted(name), "conllu")
    assert text != original
    assert without_entities(text) == without_entities(original)


def test_corefud_ids_are_unique_in_the_file_and_heads_follow_the_tree():
    text = "".join(written([document], "conllu") for document in predicted("corefud.conllu"))
    bram, mill = re.findall(r"\n1\t.*Entity=\((\w+)--(\d)", text)
    assert bram[0] != mill[0]
    assert (bram[1], mill[1]) == ("1", "2")


def test_converting_conllu_to_itself_changes_nothing():
    path = FOLDER / "gum.conllu"
    assert written(corefkit.read(path), "conllu") == path.read_text(encoding="utf-8")


def test_links_to_replaced_chains_are_removed_with_a_warning():
    with pytest.warns(CorefkitWarning, match="Bridge"):
        assert "Bridge=" not in written(predicted("gum.conllu"), "conllu")


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_crossing_spans_are_reported(format, tmp_path):
    document = Document("d", list("abcd"), [0], [[(0, 2), (1, 4)]])
    with pytest.warns(CorefkitWarning, match="cross"):
        assert read_back([document], format, tmp_path)[0].chains == [[(0, 2)]]


def test_empty_nodes_are_reported():
    with pytest.warns(CorefkitWarning, match="empty node"):
        written(corefkit.read(FOLDER / "corefud.conllu"), "jsonl")


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_white_space_cannot_break_a_row(format, tmp_path):
    with pytest.warns(CorefkitWarning, match="line break"):
        [document] = read_back([Document("d", ["a", "\n", " ", "b\tc"], [0])], format, tmp_path)
    assert document.words == ["a", "_", "_", "b_c"]


def test_jsonl_keeps_text_offsets_genre_and_unmarked_sentences(tmp_path):
    [document] = corefkit.read(FOLDER / "brat_relations.ann")
    document = replace(document, genre="news")
    record = json.loads(written([document], "jsonl"))
    assert [record["text"][a:b] for a, b in record["char_clusters"][1]] == ["the baker", "him"]
    assert read_back([document], "jsonl", tmp_path) == [document]


def test_jsonl_keeps_a_users_own_fields(tmp_path, cli):
    (tmp_path / "a").write_text('{"sentences": [["a"]], "year": 1999}')
    assert json.loads(cli("convert", tmp_path / "a", "--to", "jsonl").out)["year"] == 1999


def test_syntax_survives_without_the_rows(tmp_path):
    originals = corefkit.read(FOLDER / "ontonotes.v4_gold_conll")
    again = read_back([document.without_chains() for document in originals], "conll", tmp_path)
    assert [document.syntax for document in again] == [document.syntax for document in originals]


def test_conll_has_the_same_columns_for_a_reader_that_splits_at_spaces():
    document = Document("my story", ["New York", "5\u00a0000"], [0], speakers=["Ada Pell"] * 2)
    with pytest.warns(CorefkitWarning, match="space"):
        rows = written([document], "conll").splitlines()[1:3]
    assert [row.split() for row in rows] == [row.split("\t") for row in rows]


def test_webanno_text_escapes_only_what_its_importer_undoes():
    text = written([Document("d", ["a;", "[b]", "_*|->", "c\\"], [0])], "webanno")
    assert "#Text=a; [b] _*|-> c\\\\\n" in text


ROWS = "1\tAda\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tleft\t_\t_\t_\t_\t0\troot\t_\t_\n\n"


def test_comments_above_newdoc_belong_to_the_document_below(tmp_path):
    text = "".join(f"# speaker = {x}\n# sent_id = {x}1\n# newdoc id = {x}\n{ROWS}" for x in "ab")
    (tmp_path / "in").write_text(text)
    documents = corefkit.read(tmp_path / "in")
    assert [document.speakers for document in documents] == [["a", "a"], ["b", "b"]]
    assert written(documents, "conllu") == text


def test_udapi_opens_repeated_names_and_empty_documents(tmp_path):
    udapi = pytest.importorskip("udapi")
    (tmp_path / "in").write_text(f"# newdoc id = a\n# sent_id = 1\n{ROWS}")
    same = Document("7", ["Ada", "left"], [0], [[(0, 1)]])
    documents = [
        same,
        same,
        Document("8", []),
        *corefkit.read(tmp_path / "in") * 2,
        Document("9", []),
    ]
    with pytest.warns(CorefkitWarning, match="empty document"):
        write(documents, tmp_path / "out.conllu")
    opened = udapi.Document(str(tmp_path / "out.conllu"))
    assert (len(opened.bundles), len(opened.coref_entities)) == (4, 2)
