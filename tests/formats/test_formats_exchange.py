"""Writing for other tools: annotation tools, the CorefUD scorer, and paths in place of streams."""

import io
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from test_formats_writing import documents, written

import corefkit
from corefkit import CorefkitError, CorefkitWarning, Document
from corefkit.formats import recognise, write

FOLDER = Path(__file__).parents[1] / "data" / "formats"

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")


def mention_texts(document):
    chains = ([(" ".join(document.words[a:b]), a) for a, b in c] for c in document.chains)
    return sorted(sorted(text.replace(" ", "") for text, _ in chain) for chain in chains)


@pytest.mark.parametrize("format", ["brat", "webanno", "brackets"])
def test_a_corpus_comes_back_from_a_folder_with_its_names_and_chains(format, tmp_path, cli):
    assert cli("convert", "sample", "--split", "dev", "--to", format, "--out", tmp_path).status == 0
    originals, again = corefkit.read("sample", split="dev"), corefkit.read(tmp_path)
    assert {d.name: (d.sentences, d.chains) for d in again} == {
        d.name: (d.sentences, d.chains) for d in originals
    }


@pytest.mark.parametrize("name", ["d.ann", "d.tsv"])
@settings(max_examples=15)
@given(original=documents())
def test_any_words_and_chains_come_back_from_brat_and_webanno(name, original, tmp_path_factory):
    path = tmp_path_factory.mktemp("out") / name
    write(original, path)
    [again] = corefkit.read(path)
    assert mention_texts(again) == mention_texts(original)
    if name == "d.tsv":
        assert (again.name, again.sentences) == (original.name, original.sentences)
        assert again.chains == original.chains


@pytest.mark.filterwarnings("error::corefkit.CorefkitWarning")
def test_a_text_is_written_as_it_is(tmp_path):
    text = "🎈 Ada\r\nPell [sic] left; she ran."
    offsets = [found.span() for found in re.finditer(r"\w+|\S", text)]
    words, chains = [text[a:b] for a, b in offsets], [[(1, 3), (8, 9)]]
    document = Document("d", words, [0], chains, text=text, offsets=offsets)
    write(document, tmp_path / "d.ann")
    assert "T1\tMention 2 5;7 11\tAda Pell\n" in (tmp_path / "d.ann").read_text(encoding="utf-8")
    write(document, tmp_path / "answer", "brackets")
    for path in (tmp_path / "d.ann", tmp_path / "answer"):
        [again] = corefkit.read(path)
        assert (again.text.strip(), again.chains) == (text, chains)
    assert "\n1-2\t3-6\tAda\t*->1-1\t*[1]\t\n" in written([document], "webanno")


def test_markup_does_not_come_back_as_words(tmp_path):
    text, offsets = "# <b>Ada</b> left", [(5, 8), (13, 17)]
    original = Document("d", ["Ada", "left"], [], [[(0, 1)]], text=text, offsets=offsets)
    write(original, tmp_path / "d.ann")
    [again] = corefkit.read(tmp_path / "d.ann")
    assert (again.words, again.offsets, again.chains) == (original.words, offsets, original.chains)


def test_corrections_are_never_overwritten(tmp_path):
    (tmp_path / "d.txt").write_text("Another text.")
    for target in (tmp_path, tmp_path / "d.ann"):
        with pytest.raises(CorefkitError, match=r"corrections|another text"):
            write(Document("d", ["Ada"]), target, "brat")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Another text."]


def test_names_that_no_file_can_have_stay_in_the_folder(tmp_path):
    with pytest.warns(CorefkitWarning, match="named otherwise"):
        write([Document(name, ["Ada"]) for name in ("../a", "b", "B", "")], tmp_path / "o", "brat")
    assert len(corefkit.read(tmp_path / "o")) == len(list(tmp_path.rglob("*.ann"))) == 4


@pytest.mark.parametrize(
    ("name", "format"), [("a.conll", "conll"), ("a.CONLLU", "conllu"), ("a.jsonl.gz", "jsonl")]
)
def test_a_path_gives_the_format(tmp_path, name, format):
    originals = corefkit.read(FOLDER / "e2e.jsonlines")
    write(originals, str(tmp_path / name))
    assert (recognise(tmp_path / name), corefkit.read(tmp_path / name)) == (format, originals)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (([], "a.xyz"), "name the format"),
        (([], io.StringIO()), "name the format"),
        (([], io.BytesIO(), "conll"), "opened for text"),
        (([], None, "conll"), "Give a path"),
        (([], io.StringIO(), "brat"), "folder"),
        (("Ada left.", "a.conll"), "corefkit.read"),
    ],
)
def test_what_cannot_be_written_is_refused(arguments, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CorefkitError, match=remedy):
        write(*arguments)
    assert not list(tmp_path.iterdir())


def in_udapi(text):
    """As the CorefUD scorer loads a file: its sentences' ids, and each entity's mentions."""
    document = pytest.importorskip("udapi").Document()
    document.from_conllu_string(text)
    entities = [
        [(" ".join(word.form for word in m.words), m.head.form) for m in entity.mentions]
        for entity in document.coref_entities
    ]
    return [(tree.newdoc, tree.sent_id) for tree in document.trees], entities


def test_converted_mentions_have_the_heads_of_their_parse(tmp_path, cli):
    words = "Ada Pell sold the boat moored near the mill , and she missed it .".split()  # noqa: SIM905
    write(Document("d", words, [0], [[(0, 2), (11, 12)], [(3, 9), (13, 14)]]), tmp_path / "d.jsonl")
    outcome = cli("convert", tmp_path / "d.jsonl", "--to", "conllu")
    assert [entity[0][1] for entity in in_udapi(outcome.out)[1]] == ["Ada", "boat"]
    assert "guessed" not in outcome.err


def test_converting_needs_no_parser(cli, monkeypatch):
    def unavailable(document):
        raise CorefkitError("no pipeline")

    monkeypatch.setattr("corefkit.syntax.heads.with_heads", unavailable)
    outcome = cli("convert", FOLDER / "ontonotes.v4_gold_conll", "--to", "conllu")
    assert (outcome.status, outcome.out.count("# newdoc"), "guessed" in outcome.err) == (0, 2, True)


def test_heads_are_guessed_with_a_warning_where_nothing_gives_them():
    with pytest.warns(CorefkitWarning, match="guessed"):
        text = written([Document("d", ["the", "boat", "of", "Ada"], [0], [[(0, 4)]])], "conllu")
    assert in_udapi(text)[1] == [[("the boat of Ada", "boat")]]


@pytest.mark.parametrize("newdoc", ["", "# newdoc\n"])
def test_no_newdoc_id_is_added_and_the_name_survives(tmp_path, newdoc):
    key = newdoc + "# sent_id = 1\n1\tAda\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
    (tmp_path / "key.conllu").write_text(key)
    [document] = corefkit.read(tmp_path / "key.conllu")
    write(document.with_chains([[(0, 1)]]), tmp_path / "response.conllu")
    text = (tmp_path / "response.conllu").read_text()
    assert in_udapi(text) == (in_udapi(key)[0], [[("Ada", "Ada")]])
    assert corefkit.read(tmp_path / "response.conllu")[0].name == "key"


@pytest.mark.parametrize("second", ["corefud.conllu", "gum.conllu", "litbank.conll"])
@pytest.mark.parametrize("first", ["corefud.conllu", "ontogum.conllu", "e2e.jsonlines"])
def test_entities_of_different_files_stay_apart(tmp_path, first, second):
    paths = [FOLDER / first, shutil.copy(FOLDER / second, tmp_path)]
    originals = corefkit.read(paths)
    write(originals, tmp_path / "both.conllu")
    _, entities = in_udapi((tmp_path / "both.conllu").read_text(encoding="utf-8"))
    assert sorted(map(len, entities)) == sorted(len(c) for d in originals for c in d.chains)
    assert [d.chains for d in corefkit.read(tmp_path / "both.conllu")] == [
        d.chains for d in originals
    ]


def test_stanzas_chains_become_corefuds():
    text = written(corefkit.read(FOLDER / "../more-formats/stanza_chains.conllu"), "conllu")
    assert in_udapi(text)[1][1] == [("three grey geese", "geese"), ("them", "them")]


def test_a_mention_that_crosses_sentences_is_cut_for_other_tools_only(tmp_path):
    document = Document("d", list("abcd"), [0, 2], [[(0, 3), (3, 4)]], heads={(0, 3): 0})
    with pytest.warns(CorefkitWarning, match="crosses sentences"):
        write(document, tmp_path / "d.conllu")
    assert in_udapi((tmp_path / "d.conllu").read_text())[1] == [[("a b", "a"), ("d", "d")]]
    assert corefkit.read(tmp_path / "d.conllu") == [document]


@settings(max_examples=15)
@given(original=documents())
def test_udapi_accepts_whatever_is_written(original):
    _, entities = in_udapi(written([original], "conllu"))
    assert sorted(map(len, entities)) == sorted(map(len, original.chains))
