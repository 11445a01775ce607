"""`corefkit predict` on tables and JSON arrays: one document a record, or a clear refusal."""

import csv
import gzip
import io
import json
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from corefkit.errors import InputError
from corefkit.resolver.streaming.inputs import Inputs, Verbatim

RECORDS = Path(__file__).parents[1] / "data" / "records"
TEXTS = ["Ada sold her boat.", "Martin lost his key.", "She was late, and he left."]


@pytest.fixture
def predict(cli, tmp_path, monkeypatch):
    """Run `predict` on a file of that name and content. The outcome's `records` are parsed."""
    monkeypatch.chdir(tmp_path)

    def run(name, content=None, *options):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        outcome = cli("predict", name, "--model", "sieve", "--to", "jsonl", *options)
        outcome.records = [json.loads(line) for line in outcome.out.splitlines()]
        outcome.texts = [record.get("text") for record in outcome.records]
        return outcome

    return run


@pytest.mark.parametrize("name", ["array.json", "array_pretty.json", "rows.csv", "rows.tsv"])
@pytest.mark.parametrize("suffix", [True, False])
def test_each_record_is_a_document_with_its_fields(predict, name, suffix):
    outcome = predict(name if suffix else "export", (RECORDS / name).read_bytes())
    assert outcome.texts == TEXTS
    assert [(one["doc_key"], str(one["id"])) for one in outcome.records] == [(n, n) for n in "012"]
    assert [len(one["clusters"]) for one in outcome.records] == [1, 1, 0]


@pytest.mark.parametrize(
    ("name", "documents"),
    [("surrogate.jsonl", 2), ("empty_sentences.jsonl", 1), ("folder", 6)],
)
def test_no_text_is_lost(predict, name, documents):
    outcome = predict(RECORDS / name)
    assert (len(outcome.records), outcome.err) == (documents, "")
    assert outcome.records[0]["char_clusters"] == [[[0, 3], [9, 12]]]


@pytest.mark.parametrize("name", ["numbered.txt", "vitamins.txt"])
def test_prose_that_looks_like_columns_is_prose(name):
    assert [one.text for one in read(RECORDS / name)] == [(RECORDS / name).read_text()]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "sep=;\r\nId;Text;;\r\n1;One, two;;\r\n;;;\r\n2;\r\n", ["One, two", ""]),
        ("a.csv", 'id, text\n1, "One, two"\n', ["One, two"]),
        ("a.csv", ',text,note\n0,"One\r\n""two"""\n', ['One\r\n"two"']),
        ("a.csv", f"text\n{'x ' * 70_000}\n", ["x " * 70_000]),
        (
            "a.tsv",
            'id\ttext\n1\t"Hi," she said.\n2\t"Open\n3\t"Shut"\n',
            ['"Hi," she said.', '"Open', "Shut"],
        ),
        ("a.tsv", "n\ttext\tlabel\n1\tOne\t-\n2\tTwo\t-\n3\tSix\t-\n", ["One", "Two", "Six"]),
        ("a.tsv", 'n\ttext\n1\t"One\n2\tTwo\n3\tSix"\n4\tTen\n', ['"One', "Two", 'Six"', "Ten"]),
        ("a.tsv", 'n\ttext\n1\t"if x:\n\ty"\n2\t"One\nTwo"\n', ["if x:\n\ty", "One\nTwo"]),
        ("a.csv", '"Stars\n(1, 5)",text\r\n5, One\r\n', [" One"]),
        ("a.csv", 'text\nOne\n""\nTwo\n', ["One", "", "Two"]),
        ("a.json", '["One", "Two"]', ["One", "Two"]),
        ("a.json", "[]", []),
        ("a.json", '{\n "text": "One"\n}\n{\n "text": "Two"\n}', ["One", "Two"]),
        (
            "a.jsonl",
            '{"text": "One", "Text": "Two"}\n{"Text": "Six", "text": "Ten"}',
            ["One", "Ten"],
        ),
        ("a.txt", "Pictures, text, and sound\nare red, big, and loud", None),
        ("a.txt", "Text\nOne line.\nAnother.", None),
        ("a.md", '["Quoted"](link) starts this.', None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_files_as_people_save_them(tmp_path, name, content, texts, recwarn):
    (tmp_path / name).write_bytes(content.encode())
    assert [one.text for one in read(tmp_path / name)] == ([content] if texts is None else texts)


def read(path, **options):
    return [item for item in Inputs([str(path)], **options) if not isinstance(item, Verbatim)]


cells = st.text(st.sampled_from('ab ,;"\t\r\né'), max_size=8)


@given(st.lists(st.tuples(cells, cells), max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, delimiter):
    rows = [{"n": str(n), "text": text, "note": note} for n, (text, note) in enumerate(rows)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["n", "text", "note"], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    texts = [cell for row in rows for cell in row.values()]
    if delimiter == "\t" and any("\t" in one and {"\r", "\n"} & set(one) for one in texts):
        return  # Such a cell looks like rows between stray quotes, which the next test covers.
    assert [one.source.rows for one in read(path)] == rows


unquoted = st.lists(st.sampled_from(['"a', 'b"', '"c"', "d"]), min_size=1, max_size=2)


@pytest.mark.filterwarnings("ignore")
@given(st.lists(unquoted, min_size=2, max_size=4))
@example([['"a', "d"], ["d"], ['b"', "d"]])
def test_no_row_of_an_unquoted_tsv_is_merged(tmp_path_factory, rows):
    lines = ["\t".join([str(number), *row]) for number, row in enumerate(rows)]
    path = tmp_path_factory.getbasetemp() / "unquoted.tsv"
    path.write_text("\n".join(["id\ttext\tlabel", *lines]))
    with suppress(InputError):
        assert [one.name for one in read(path)] == [str(number) for number in range(len(rows))]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "body,text\nOne,Two"), ("a.json", '[{"Body": "One", "text": "Two"}]')],
)
def test_the_text_field_can_be_chosen(predict, name, content):
    outcome = predict(name, content, "--text-field", "body")
    assert outcome.texts == ["One"]
    assert 'field "text" is replaced' in outcome.err


def docx():
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("word/document.xml", "<w:p>Ada</w:p>")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "start", "remedy"),
    [
        ("a.csv", "kind,body\ntext,One", 'a.csv:1: the header row has no "text"', "'body'"),
        ("a.csv", "id,text\n1,One, two", "a.csv:2: the header has 2 columns", "in quotes"),
        ("a.csv", 'id,text\n1,"One\n2,Two', "a.csv:2: the row's quotes", "in quotes"),
        ("a.tsv", 'n\ttext\tx\n1\t"A\n2\tB"\tx', "a.tsv:2: quotes make one cell", "with commas"),
        ("a.tsv", 'text\n"One\nTwo\n6"', "a.tsv:2: quotes make one cell", "with commas"),
        ("a.csv", "text,a,a\n1,2,3", "a.csv:1: two columns are named 'a'", "Rename"),
        ("a.csv", b"id,text\n1,caf\xe9", "a.csv:2: this is not UTF-8", "iconv"),
        ("a.json", '{\n"data": []}', 'a.json:1: the record has no "text"', "--text-field"),
        ("a.json", '[{"text": "One"},\n{"text": NaN}]', "a.json:2: the record has nan", "string"),
        ("a.json", '[{"text": "One"},\n', "a.json:1: the list never ends", "cut short"),
        ("a.json", '// Note\n[{"text": "One"}]', "a.json:1: the line is not valid JSON", "Mend"),
        ("a", "%PDF-1.7\n1 0 obj", "a: this is a PDF", "pdftotext"),
        ("a.txt", r"{\rtf1\ansi Ada}", "a.txt: this is an RTF file", "Extract its text"),
        ("a", docx(), "a: this is a Word file", "Extract its text"),
        ("a.DOC", b"\xd0\xcf\x11\xe0", "a.DOC: this is a Word file", "Extract its text"),
        ("a.xlsx", b"PK\x03\x04", "a.xlsx: this is a spreadsheet", "CSV"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_refused_with_the_remedy(predict, name, content, start, remedy):
    outcome = predict(name, content)
    assert (outcome.status, outcome.err[: len(start)]) == (2, start)
    assert remedy in outcome.err


def test_a_stray_quote_costs_only_its_own_row(predict):
    outcome = predict("a.csv", 'id,text\n1,"One\n2,Two\n3,"Six"\n', "--skip-bad")
    assert (outcome.status, outcome.texts) == (3, ["Two", "Six"])


@pytest.mark.parametrize(
    ("name", "header", "each"),
    [
        ("a.jsonl.gz", "", '{"id": "d%d", "text": "Hi"}\n'),
        ("a.csv.gz", "id,text\n", "d%d,Hi\n"),
        ("a.conll.gz", "", "#begin document (d%d)\nd 0 0 Hi -\n\n#end document\n"),
    ],
)
@pytest.mark.parametrize("count", [100, 8000])
def test_a_gzip_file_that_is_cut_short_gives_its_whole_documents(
    tmp_path, name, header, each, count
):
    packed = gzip.compress((header + "".join(each % n for n in range(count))).encode())
    (tmp_path / name).write_bytes(packed := packed[: len(packed) * 4 // 5])
    readable = zlib.decompressobj(31).decompress(packed).decode()
    *documents, error = read(tmp_path / name, skip_bad=True)
    # A CoNLL document is known to be whole only once the next one begins.
    whole = readable.count(")\n") - 1 if "conll" in name else readable.count(each[-3:])
    assert [one.name.partition("_")[0] for one in documents] == [f"d{n}" for n in range(whole)]
    assert whole > count / 4
    assert "cut short" in str(error)
