"""Tables, records and folders come back as they went in, and what is written is read again."""

import csv
import gzip
import io
import json
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import SMTP, default
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit.formats.raw import Row
from corefkit.formats.text import Line
from corefkit.resolver.streaming.outputs import Job

TEXT, RESOLVED = "Ada sold her boat.", "Ada sold Ada's boat."


@pytest.fixture
def predict(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("predict", "--model", "sieve", *arguments)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def tree(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            f'\ufeffid,text,"N\n(1)"\r\n"007",{TEXT},1e5\r\n,,\r\n8,"Hi, all"',
            f'\ufeffid,text,"N\n(1)",resolved\r\n"007",{TEXT},1e5,{RESOLVED}\r\n,,\r\n'
            '8,"Hi, all",,"Hi, all"\n',
        ),
        (
            "a.csv",
            f"Sales\n\ntext;resolved\n{TEXT};no;;\n",
            f"Sales\n\ntext;resolved;resolved_2\n{TEXT};no;{RESOLVED}\n",
        ),
        ("a.tsv", 'n\ttext\n1\t"Hi\n2\t6"\n', 'n\ttext\tresolved\n1\t"Hi\t"Hi\n2\t6"\t6"\n'),
        ("a.csv", "id,text\n", "id,text,resolved\n"),
        (
            "a.jsonl",
            f'{{"n": [12345678901234567.89, 1.50], "text": "{TEXT}"}}\n',
            f'{{"n": [12345678901234567.89, 1.50], "text": "{TEXT}", "resolved": "{RESOLVED}"}}\n',
        ),
        (
            "a.json",
            '["Hi", "Ho"]',
            '[{"text": "Hi", "resolved": "Hi"},\n {"text": "Ho", "resolved": "Ho"}]\n',
        ),
    ],
    ids=["excel", "title", "unquoted", "no rows", "numbers", "array"],
)
def test_records_come_back_with_one_more_field(predict, name, content, expected):
    save({name: content})
    assert predict(name, "--to", "resolved", "--out", f"out-{name}").status == 0
    assert Path(f"out-{name}").read_bytes().decode() == expected


cells = st.text(st.sampled_from('a ,;"\t\r\n'), max_size=5)


@given(st.lists(cells, min_size=2, max_size=3), cells, st.sampled_from(",;\t"))
def test_a_row_with_one_more_cell_reads_back(row, cell, delimiter):
    csv.writer(written := io.StringIO(), delimiter=delimiter).writerow(row)
    longer = Row(Line(1, written.getvalue()), row, delimiter).with_cell(cell, len(row))
    assert list(csv.reader(io.StringIO(longer, newline=""), delimiter=delimiter)) == [[*row, cell]]


def test_a_name_starts_no_formula(predict):
    save({"a.csv": "text\nAda left. She ran.\nThe sum is: =1+1\n", "cast": '{"=cmd()": ["Ada"]}'})
    outcome = predict("a.csv", "--to", "resolved", "--entities", "cast", "--span", "10:18")
    first, second = (row["resolved"] for row in csv.DictReader(io.StringIO(outcome.out)))
    assert (first, second[0]) == ("'=cmd() ran.", ":")


def test_a_folder_comes_back_as_the_same_tree(predict):
    texts = {"test/a.txt": TEXT, "development/b.md": f"*{TEXT}*\r\n", "dev/empty.txt": ""}
    others = {"README.md": TEXT.encode(), "img/c.png": b"\x89PNG\0"}
    save({f"notes/{name}": content for name, content in (texts | others).items()})
    save({"notes/d.csv.gz": gzip.compress(f"text\n{TEXT}\n".encode()), "out/mine.txt": "mine"})
    save({"notes/.git/config": "x"})
    outcome = predict("notes", "--to", "resolved", "--out", "out")
    assert "copied, and not resolved: README.md, img/." in outcome.err
    written = tree("out")
    assert (
        gzip.decompress(written.pop("d.csv.gz")) == f"text,resolved\n{TEXT},{RESOLVED}\n".encode()
    )
    resolved = {name: text.replace(TEXT, RESOLVED).encode() for name, text in texts.items()}
    assert written == resolved | others | {"mine.txt": b"mine"}
    before = tree("notes")
    for out in ("notes", "notes/test", "."):
        assert "holds inputs" in predict("notes", "--to", "resolved", "--out", out).err
    assert tree("notes") == before


def test_a_tree_is_resumed_after_a_bad_file(predict, monkeypatch):
    monkeypatch.setattr("corefkit.parallel.BATCH_WORDS", 5)
    save({"in/a.txt": TEXT, "in/b.txt": "Hi there.", "in/c.txt": TEXT, "in/d.txt": b"caf\xe9"})
    assert predict("in", "--to", "resolved", "--out", "out").status == 2
    assert not Path("out").exists()
    save({"in/d.txt": "café"})
    assert "Resuming after" in predict("in", "--to", "resolved", "--out", "out").err
    assert tree("out") == {k: v.replace(b"her b", b"Ada's b") for k, v in tree("in").items()}


def test_a_skipped_file_leaves_nothing_in_the_one_before(predict):
    save({"in/a.txt": TEXT, "in/b.csv": "id,body\n1,Hi\n", "in/c.json": '[{"text": 1'})
    assert predict("in", "--to", "resolved", "--out", "out", "--skip-bad").status == 3
    assert tree("out") == {"a.txt": RESOLVED.encode()}


@pytest.mark.parametrize("texts", ["Boom A", "A Boom", "A Boom Boom B", "Boom"])
def test_a_text_that_fails_leaves_valid_json_and_no_empty_file(predict, monkeypatch, texts):
    def request(self, document, usual=Job._request):
        return 1 / 0 if document.text == "Boom" else usual(self, document)

    monkeypatch.setattr(Job, "_request", request)
    monkeypatch.setattr("corefkit.parallel.BATCH_WORDS", 2)
    save({"in/a.json": json.dumps(texts.split()), "in/b.txt": "Boom", "in/c.json": '{"n": 1}'})
    for given_, out in (("in", "out"), ("in/a.json", "one.json")):
        assert predict(given_, "--to", "resolved", "--out", out, "--skip-bad").status == 3
    assert tree("out") == {"a.json": Path("one.json").read_bytes()}
    kept = [record["text"] for record in json.loads(Path("one.json").read_text())]
    assert kept == texts.replace("Boom", "").split()


def test_no_documents_still_make_a_gzip_file(predict):
    save({"a.json": "[]"})
    assert predict("a.json", "--out", "a.jsonl.gz").status == 0
    assert Path("a.jsonl.gz").read_bytes().startswith(b"\x1f\x8b")


@pytest.mark.parametrize(("to", "told"), [("entities", []), ("brackets", ["--format", "brackets"])])
def test_its_entities_and_brackets_are_read_again(predict, to, told):
    save({"a.txt": TEXT})
    predict("a.txt", "--to", to, "--out", "b")
    assert predict("b", "--to", "resolved", *told).out == f"{RESOLVED}\n"


def test_score_takes_what_predict_wrote(predict, cli):
    record = json.dumps({"text": TEXT, "clusters": [[[0, 3], [9, 12]]]}) + "\n"
    save({"gold/a/x.jsonl": f"{record}\n{record}", "gold/y.jsonl": record})
    predict("gold", "--out", "said.jsonl")
    assert [one.name for one in corefkit.read("said.jsonl")] == ["x", "x_1", "y"]
    assert json.loads(cli("score", "gold", "said.jsonl", "--json").out)["conll"] == 100


def test_names_stay_apart_and_outlast_a_skipped_row(predict):
    save({"in/a/x.csv": "text\nOne\nToo,many\nSix\n", "in/b/x.jsonl": '{"text": "Ten"}'})
    lines = predict("in", "--skip-bad").out.splitlines()
    assert [json.loads(line)["doc_key"] for line in lines] == ["x", "x_2", "b/x"]


@pytest.mark.parametrize("to", ["jsonl", "conll", "conllu"])
def test_its_own_output_is_read_again(predict, to):
    save({"a.txt": f"Ada kept the light-\nhouse. {'aGVsbG8' * 1000} She sold her boat."})
    predict("a.txt", "--out", f"a.{to}")
    assert predict(f"a.{to}", "--out", f"b.{to}").status == 0
    assert corefkit.read(f"b.{to}")[0].chains == corefkit.read(f"a.{to}")[0].chains != []


def test_column_formats_get_no_name_twice(predict):
    save({"a.csv": f"id,text\n7,{TEXT}\n7,{TEXT}\n"})
    assert "repeated name" in predict("a.csv", "--out", "a.conllu").err
    found = [(one.name, len(one.chains)) for one in corefkit.read("a.conllu")]
    assert found == [("7", 1), ("7-2", 1)]


def test_a_file_is_read_as_its_suffix_says(predict):
    message = EmailMessage()
    message["From"] = "Bo Pell <b@example.org>"
    message.set_content("Zoë sold her boat.", charset="latin-1", cte="8bit")
    save({"a.eml": message.as_bytes(), "b.srt": f"00:00:01,000 --> 00:00:02,000\n{TEXT}\n"})
    mail, subtitles = (json.loads(line) for line in predict("a.eml", "b.srt").out.splitlines())
    assert mail["sentences"][-1] == ["Zoë", "sold", "her", "boat", "."]
    assert subtitles["sentences"] == [["Ada", "sold", "her", "boat", "."]]


def letter(encoding):
    message = EmailMessage()
    message["From"], message["References"] = "Bo Pell <b@example.org>", "<1@example.org> " * 9
    message.set_content("Zoë sold her boat.", charset="latin-1", cte=encoding)
    message.add_alternative("<p>Zoë sold <b>her</b> boat.</p>", subtype="html", cte=encoding)
    message.add_attachment(bytes(range(256)), "image", "png", filename="boat.png")
    return message


@pytest.mark.parametrize("policy", [default, SMTP])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.eml", "8bit"), ("a.eml", "quoted-printable"), ("a.eml", "base64"), ("cur/17", "base64")],
)
def test_a_mail_comes_back_as_a_mail(predict, name, encoding, policy):
    data = letter(encoding).as_bytes(policy=policy)
    save({f"in/{name}": data})
    assert "Zoë sold Zoë's boat." in predict(f"in/{name}", "--to", "resolved").out
    assert predict("in", "--to", "resolved", "--out", "out").status == 0
    assert predict(f"in/{name}", "--out", "one.eml").status == 0
    written = Path("one.eml").read_bytes()
    assert tree("out") == {name: written}
    assert written.startswith(data[: data.index(b"Content-Type: text/plain")])
    plain, page, image = (
        part
        for part in message_from_bytes(written, policy=default).walk()
        if not part.is_multipart()
    )
    assert plain.get_content().strip() == "Zoë sold Zoë's boat."
    assert page.get_content().strip() == "<p>Zoë sold <b>Zoë's</b> boat.</p>"
    assert (plain["Content-Transfer-Encoding"], image.get_content()) == (
        encoding,
        bytes(range(256)),
    )


def test_a_mailbox_keeps_each_mail(predict):
    envelope = "From b@example.org Mon Jan  1 00:00:00 2024\n"
    other = f"{envelope}From: Eve\nSubject: Oars\n\nThanks.\n\n"
    save({"a.mbox": f"{other}{envelope}From: Bo\n\n{TEXT}\n\n{other}"})
    predict("a.mbox", "--out", "b.mbox")
    written = Path("b.mbox").read_text()
    assert written.startswith(other + envelope) and written.endswith(f"\n\n{RESOLVED}\n\n{other}")


def test_python_can_do_what_the_command_does(tmp_path):
    (table := tmp_path / "a.csv").write_text(f"body\n{TEXT}\n")
    out = tmp_path / "b.csv"
    tally = corefkit.predict_files(corefkit.load("sieve"), table, out, text_field="body")
    assert (tally.documents, out.read_text()) == (1, f"body,resolved\n{TEXT},{RESOLVED}\n")
