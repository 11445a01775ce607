"""Quirks beyond the acceptance files, the limits, and fuzzing."""

import gzip
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import corefkit
from corefkit.corpora.check import check
from corefkit.errors import CorefkitError, CorefkitWarning, InputError
from corefkit.formats import read_text, recognise, write

FOLDER = Path(__file__).parents[1] / "data" / "formats"
CASE_FILES = [
    folder / case["file"]
    for folder in map(FOLDER.with_name, ("formats", "more-formats", "tool-formats"))
    for case in json.loads((folder / "cases.json").read_bytes())
]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


def conll(*cells):
    rows = "".join(f"d\t0\t{at}\tw{at}\t{cell}\n" for at, cell in enumerate(cells))
    return f"#begin document (d); part 000\n{rows}\n#end document\n"


def conllu(*miscs):
    return "".join(f"{n}\tw{n}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for n, misc in enumerate(miscs, 1))


def test_ontonotes_gives_names_speakers_genre_and_syntax():
    first, second = corefkit.read(FOLDER / "ontonotes.v4_gold_conll")
    assert [first.name, second.name] == [f"bc/harbour/00/harbour_0001_{n}" for n in (0, 1)]
    assert (first.genre, first.speakers[0], first.speakers[12]) == (
        "bc",
        "Ilse_Marrow",
        "Speaker#2",
    )
    assert (first.syntax.tags[0], first.syntax.parse_bits[0]) == ("NNP", "(TOP(S(NP*")
    assert first.syntax.entities[0] == (0, 2, "PERSON")


def test_three_columns_mark_no_sentences():
    [document] = corefkit.read(FOLDER / "gum_typed.conll")
    assert (document.sentence_starts, document.genre) == ([], "fiction")


def test_a_repeated_span_stays_in_the_chain_that_began_first(saved):
    with pytest.warns(CorefkitWarning, match="more than once"):
        [document] = corefkit.read(saved(conll("(7)", "(2)", "(2)|(7)")))
    assert document.chains == [[(0, 1), (2, 3)], [(1, 2)]]


def test_words_between_tabs_may_hold_spaces(saved):
    [document] = corefkit.read(saved("d\t0\t0\tNew York\t(1)\nd\t0\t1\t10\xa0000\t-\n"))
    assert document.words == ["New York", "10\xa0000"]


def test_ontonotes_rows_without_a_coreference_column_are_unannotated(saved):
    rows = (FOLDER / "ontonotes_no_header.v4_gold_conll").read_text().splitlines()
    [document] = corefkit.read(saved("\n".join(row.rpartition(" ")[0] for row in rows)))
    assert (len(document.words), document.chains, document.speakers[0]) == (32, [], "Ilse_Marrow")


def test_a_discontinuous_mention_is_read_whole_with_a_warning(saved):
    text = conllu("Entity=(e1[1/2]-x-1)", "_", "Entity=(e1[2/2]-x-1)", "Entity=(e1-x-1)")
    with pytest.warns(CorefkitWarning, match="discontinuous"):
        assert corefkit.read(saved(text))[0].chains == [[(0, 3), (3, 4)]]


def test_the_declaration_says_which_field_is_the_chain(saved):
    text = conllu("Entity=(person-1-new", "Entity=1)", "Entity=(person-2-new)(person-1-giv)")
    text = "# global.Entity = entity-GRP-infstat\n" + text.replace("(person-2-new)", "")
    assert corefkit.read(saved(text))[0].chains == [[(0, 2), (2, 3)]]


@pytest.mark.parametrize(
    ("text", "offsets"),
    [("🎈\nAda", "2 5"), ("🎈\nAda", "3 6"), ("x\r\nAda", "2 5"), ("\ufeffAda", "1 4")],
)
def test_brat_offsets_are_checked_against_the_quoted_words(saved, text, offsets):
    saved(f"{text}land", "a.txt")
    [document] = corefkit.read(saved(f"T1\tPerson {offsets}\tAda\n", "a.ann"))
    [[(start, end)]] = document.chains
    assert document.words[start:end] == ["Ada"]


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        ("T1\tPerson 0 3\tEve\n", ":1: T1 quotes 'Eve', but the text has 'Ada'"),
        ("T1\tPerson 0 3\tAda\nR1\tCoref Arg1:T1 Arg2:T9\n", ":2: the link joins"),
    ],
)
def test_brat_that_does_not_fit_its_text_is_refused(saved, annotations, message):
    saved("Ada left.", "a.txt")
    with pytest.raises(InputError, match=message):
        corefkit.read(saved(annotations, "a.ann"))


def test_webanno_spans_without_numbers_and_other_layers(saved):
    text = (
        "#FORMAT=WebAnno TSV 3.3\n"
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
        "#T_SP=webanno.custom.Mention|\n"
        "#T_RL=webanno.custom.Link|BT_webanno.custom.Mention\n\n"
        "1-1\t0-3\tAda\tNNP\t*\t_\n1-2\t4-7\tsaw\tVBD\t_\t_\n1-3\t8-15\therself\tPRP\t*\t1-1\n"
    )
    assert corefkit.read(saved(text))[0].chains == [[(0, 1), (2, 3)]]


REFUSED = {
    "a split cell": (conll("-", "(1) (2)", "-", "(1)"), 3, "columns"),
    "the only cell split": (conll("-", "(1) (2)", "-"), 3, "join the brackets"),
    "cut in the first row": ("#begin document (d); part 000\nd\t0\t0", 2, "not a CoNLL-2012 row"),
    "a lost cell": (conll("-", "(1)", "-").replace("w2\t-", "w2"), 4, "columns"),
    "no brackets": (conll("-", "7", "-"), 3, "not coreference"),
    "a column after the chains": (conll("(1)\t-", "-\t-"), 2, "before the last column"),
    "a lost word": (conllu("_", "_", "_").replace("2\tw2", "#"), 3, "word 3"),
    "old CorefUD": (conllu("ClusterId=c1|MentionSpan=1"), 1, "CorefUD 0"),
    "cut JSON": ('{"doc_key": "a", "sentences": [["Ada"', 1, "not valid JSON"),
    "cut indented JSON": (json.dumps({"sentences": [["a"]]}, indent=1)[:-5], 5, "not valid JSON"),
    "a cut list": ('[{"sentences": [["a"]]},\n{"sentences": [["b"]]}', 2, "cut short"),
    "other chains": ('{"sentences": [["a"]], "coref_chains": []}', 1, "coref_chains"),
    "PreCo past the end": ('{"sentences": [["a"]], "mention_clusters": [[[0, 0, 2]]]}', 1, "0, 2"),
    "words for characters": (
        '{"text": "Ada left her", "clusters": [[[0, 1], [1, 2]]]}',
        1,
        "cut a",
    ),
    "fractions": ('{"sentences": [["a"]], "clusters": [[[0, 0.0]]]}', 1, "whole numbers"),
    "no word map": ('{"sentences": [["[CLS]", "a", "[SEP]"]]}', 1, "subtoken_map"),
    "GAP": ("ID\tText\tPronoun\tPronoun-offset\tA\n", 1, "corefkit eval"),
    "long word": (conll("-", "-").replace("w1", "w" * 5_001), 3, "limit"),
    "long row": (conll("-", "-").replace("w1", "w" * 200_001), 3, "limit"),
    "long sentence": (conll(*["-"] * 10_001), 2, "limit"),
    "deep mentions": (conll(*["(1"] * 300, *["1)"] * 300), 202, "limit"),
    "deep tree": (conll(f"NN\t{'(S' * 300}*{')' * 300}\t-"), 2, "limit"),
    "deep JSON": ('{"sentences": ' + "[" * 100_000, 1, "too deep"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_refused_and_never_taken_for_prose(saved, fault):
    text, line, cause = REFUSED[fault]
    path = saved(text)
    assert recognise(path) is not None
    with pytest.raises(InputError, match=cause) as refusal:
        corefkit.read(path)
    assert refusal.value.line == line


@pytest.mark.parametrize(
    "text",
    [
        "Ada sold her boat.\n",
        "# Begin document review\n\nShe read it twice.\n",
        "1 Flour (2019)\n2 Salt (2020)\n",
        "1 cup of flour and then 2 eggs or so\n",
        "T1 was her terminal.\n",
        "1\tAda sold her boat (1999)\n2\tShe bought it back (2001)\n",
        "Ada has type O\nHer son has type O\nSo has his wife, type O\n",
        "[Ada]₁ sold [her]₁ boat.\n",
        "{Curly} braces open this.\n",
        '{"doc_key": "a", "text": "Ada left."}\n',
        "",
    ],
)
def test_prose_is_no_corpus(saved, text):
    assert recognise(saved(text)) is None


def test_the_format_can_be_forced(saved, cli):
    path = saved("Ada (1)\n")
    assert cli("convert", path, "--to", "jsonl").status == 2
    forced = cli("convert", path, "--to", "jsonl", "--format", "conll")
    assert json.loads(forced.out)["clusters"] == [[[0, 0]]]


def test_text_keeps_its_line_ends(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress("Zoë\r\nleft\r".encode("utf-16")))
    assert read_text(tmp_path / "a.gz") == "Zoë\r\nleft\r"


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(conll("-").encode())[:-9])
    with pytest.raises(InputError, match="cut short"):
        corefkit.read(tmp_path / "a.gz")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with ulimit")
@pytest.mark.parametrize(("filling", "megabytes"), [(b"\n", 501), (b"a", 100), (b"\n", 100)])
def test_a_huge_file_is_refused_in_little_memory(tmp_path, filling, megabytes):
    path = tmp_path / "huge.conll.gz"
    path.write_bytes(gzip.compress(filling * 1_000_000) * megabytes)
    command = [sys.executable, "-m", "corefkit", "convert", path, "--to", "jsonl"]
    capped = ["sh", "-c", 'ulimit -v 400000 && exec "$@"', "sh", *command]
    result = subprocess.run(capped, capture_output=True, text=True)
    assert result.returncode == 2
    assert "over the limit" in result.stderr


PIECES = [*b'()|-_\t \n\r#[]{},:"\\019.*=/\0\xff', *b"\t\n()"]


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        lines = data.split(b"\n")
        row = rng.randrange(len(lines))
        data = rng.choice(
            [
                data[:at],
                data[:at] + data[at + rng.randint(1, 9) :],
                data[:at] + bytes([rng.choice(PIECES)]) + data[at:],
                data[:at] + bytes([rng.choice(PIECES)]) + data[at + 1 :],
                b"\n".join(lines[:row] + lines[row + 1 :]),
                b"\n".join([*lines[:row], rng.choice(lines), *lines[row:]]),
            ]
        )
    return data


@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
@pytest.mark.parametrize("original", CASE_FILES, ids=lambda path: path.name)
def test_a_mutated_file_gives_sound_documents_or_our_own_error(original, tmp_path, rounds=25):
    path = tmp_path / original.name
    if original.suffix == ".ann":
        shutil.copy(original.with_suffix(".txt"), tmp_path)
    rng = random.Random(original.name)
    for _ in range(rounds):
        path.write_bytes(mutated(original.read_bytes(), rng))
        problems = check(path).problems
        try:
            documents = corefkit.read(path)
        except CorefkitError as error:
            assert str(error) in problems
            continue
        assert all("not understood" in problem for problem in problems)
        for document in documents:
            assert all(0 <= a < b <= len(document.words) for a, b in document.mention_spans)
        # Rows that were accepted must take new chains and give them back.
        changed = [d.with_chains([[(0, len(d.words))]] * bool(d.words)) for d in documents]
        format = documents[0].source.format
        format = format if format in ("conll", "jsonl") else "conllu"
        with (tmp_path / "again").open("w", encoding="utf-8", newline="") as stream:
            write(changed, stream, format)
        again = corefkit.read(tmp_path / "again", format=format)
        assert [d.chains for d in again] == [d.chains for d in changed]
