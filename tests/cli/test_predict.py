"""`corefkit predict`: what it reads, what it writes, and that faults lose nothing."""

import gzip
import json
import os
import re
import resource
import signal
import sys
from pathlib import Path

import pytest
from filelock import FileLock

import corefkit
from corefkit.corpora import SAMPLE
from corefkit.resolver.streaming.outputs import Job
from corefkit.syntax.pipeline import load_pipeline
from corefkit.systems import Soon

FORMATS = Path(__file__).parents[1] / "data" / "formats"
TEXT = "Martin sharpened his pencil."
RESOLVED = "Martin sharpened Martin's pencil."


@pytest.fixture
def predict(cli, soon_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("corefkit.parallel.BATCH_WORDS", 10)  # Two short texts a batch.
    return lambda *arguments: cli("predict", "--model", soon_model, *arguments)


def saved(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def numbered(count, name="in.jsonl"):
    lines = (json.dumps({"id": number, "text": TEXT}) + "\n" for number in range(count))
    return saved(name, "".join(lines))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_text_file_gives_json_lines_with_character_offsets(predict):
    (record,) = records(predict(saved("note.txt", f"{TEXT}\r\n\r\nFog came.")).out)
    assert record["doc_key"] == "note"
    assert record["sentences"] == [
        ["Martin", "sharpened", "his", "pencil", "."],
        ["Fog", "came", "."],
    ]
    assert record["clusters"] == [[[0, 0], [2, 2]]]
    assert record["char_clusters"] == [[[0, 6], [17, 20]]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_resolved_text_changes_no_other_character(predict, encoding):
    path = saved("note.txt.gz", gzip.compress(f" {TEXT}\r\n\tÉté ".encode(encoding)))
    assert predict(path, "--to", "resolved").out == f" {RESOLVED}\r\n\tÉté "


def test_a_folder_is_read_in_order_and_what_is_skipped_is_listed(predict):
    for name in ("b.txt", "a/c.md", "a/README.md", ".hidden", ".git/config"):
        Path("texts").mkdir(exist_ok=True)
        saved(f"texts/{name}", TEXT)
    saved("texts/empty.txt", "")
    outcome = predict("texts")
    assert [record["doc_key"] for record in records(outcome.out)] == ["a/c", "b", "empty"]
    assert "texts: skipped .git/, .hidden, a/README.md." in outcome.err
    assert "skipped" not in predict("sample", "--split", "dev").err
    assert predict("texts", "--to", "resolved").out == f"{RESOLVED}\n{RESOLVED}\n\n"


def test_json_lines_keep_their_fields_and_details_add_to_them(predict):
    lines = [{"url": "x", "text": TEXT, "sentences": 1}, {"id": 7, "text": "\ud800"}]
    path = saved("in.json", "\n\n".join(map(json.dumps, lines)))
    outcome = predict(path, "--details")
    first, second = records(outcome.out)
    assert 'field "sentences" is replaced' in outcome.err
    (again,) = records(predict(saved("again.jsonl", json.dumps(first)), "--threshold", "1").out)
    assert (again["url"], again["clusters"], "resolved" in again) == ("x", [], False)
    assert (first["doc_key"], first["url"], first["resolved"]) == ("in", "x", RESOLVED)
    assert (first["links"][0]["anaphor"], first["names"]) == ([2, 2], ["Martin"])
    assert (second["doc_key"], second["text"], second["clusters"]) == ("7", "\ud800", [])


@pytest.mark.parametrize("content", [TEXT, json.dumps({"text": TEXT}), (FORMATS / "litbank.conll")])
def test_standard_input_is_read_like_a_file(predict, content, monkeypatch):
    path = saved("stdin.txt", content if isinstance(content, str) else content.read_bytes())
    reading, writing = os.pipe()
    os.write(writing, path.read_bytes())
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        piped = predict()
    assert piped.out == predict(path).out != ""


def test_a_file_on_standard_input_is_not_overwritten(predict, monkeypatch):
    with saved("note.txt", TEXT).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "one of the inputs" in predict("--out", "note.txt", "--to", "resolved").err


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        (["x.csv"], True),
        (["x.json.gz"], True),
        (["x.html", "--details"], True),
        (["x.csv", "--to", "entities"], True),
        (["x.ndjson"], False),
        (["x.txt", "--to", "resolved"], False),
    ],
)
def test_an_output_whose_name_promises_another_format_is_warned_of(predict, options, warns):
    outcome = predict(saved("note.txt", TEXT), "--out", *options)
    assert (outcome.status, "will hold JSON Lines" in outcome.err) == (0, warns)


@pytest.mark.parametrize("to", ["conll", "conllu", "jsonl"])
def test_what_is_written_for_text_reads_back(predict, to):
    assert predict(saved("note.txt", f"{TEXT} Fog came."), "--out", f"out.{to}").status == 0
    (document,) = corefkit.read(f"out.{to}")
    assert (document.source.format, document.sentence_starts) == (to, [0, 5])
    assert document.chains == [[(0, 1), (2, 3)]]


@pytest.mark.parametrize(
    ("name", "annotation"),
    [
        ("ontonotes.v4_gold_conll", r"(?m)(?<=[ \t])[-()|\d]+$"),
        ("ontogum.conllu", r"(?m)^# global\.Entity.*|\|?Entity=[^|\n]*\|?|(?<=\t)_$"),
    ],
)
def test_only_the_coreference_of_a_column_file_changes(predict, name, annotation):
    before, after = (FORMATS / name).read_text(), predict(FORMATS / name, "--threshold", "0.9").out
    assert after != before
    assert re.sub(annotation, "", after) == re.sub(annotation, "", before)


@pytest.mark.parametrize("name", ["bert.jsonlines", "brat_relations.ann", "webanno_gum.tsv"])
def test_other_corpus_formats_keep_their_words(predict, name):
    predict(FORMATS / name, "--out", "out.jsonl.gz")
    found, given = corefkit.read("out.jsonl.gz"), corefkit.read(FORMATS / name)
    assert [one.words for one in found] == [one.words for one in given]
    assert gzip.decompress(Path("out.jsonl.gz").read_bytes()).startswith(b'{"doc_key"')


def test_a_corpus_gives_its_test_split_as_eval_resolves_it(predict, cli, soon_model):
    predict("sample", "--out", "out.conll")
    scored = json.loads(cli("score", SAMPLE / "test", "out.conll", "--json").out)
    evaluated = json.loads(cli("eval", "sample", "--model", soon_model, "--json").out)
    assert scored["muc"] == evaluated["muc"]


def test_a_terminal_gets_colour_and_obeys_nothing_in_the_text(predict, capsys, monkeypatch):
    path = saved("note.txt", f"{TEXT}\n\n\x1b[2J")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = predict(path).out
    assert shown.startswith("\x1b[0;36m[Martin]₁\x1b[0m sharpened \x1b[0;36m[his]₁\x1b[0m pencil.")
    monkeypatch.setenv("NO_COLOR", "1")
    assert predict(path).out == "[Martin]₁ sharpened [his]₁ pencil.\n\n\ufffd[2J\n"


@pytest.mark.parametrize(
    ("name", "content", "options", "start"),
    [
        ("a.txt", b"fine\ncaf\xe9", [], "a.txt:2: this is not UTF-8"),
        ("a.jsonl", '{"text": "Hi"}\n{"text": ', [], "a.jsonl:2: the line is not valid JSON"),
        ("a.jsonl", '{"body": "Hi"}', [], 'a.jsonl:1: the record has no "text"'),
        ("a.jsonl", '{"text": null}', [], 'a.jsonl:1: the record has None for "text"'),
        ("a.jsonl", "", [], "a.jsonl: the file is empty"),
        ("a.tsv", "Just prose.", [], 'a.tsv:1: the header row has no "text"'),
        ("a.txt", TEXT, ["--gold-mentions"], "a.txt: raw text has no mentions"),
        ("a.txt", TEXT, ["--syntax", "file"], "a.txt: document a has no parse trees"),
        ("a.txt", TEXT, ["--out", "a.txt"], "a.txt: this is one of the inputs"),
        ("a.txt", TEXT, ["--out", "."], ".: this is a folder"),
        ("a.txt", TEXT, ["--to", "html", "--details"], "--details adds"),
        ("a.txt", TEXT, ["b.txt"], "b.txt: no such file"),
    ],
)
def test_bad_input_is_refused_and_the_earlier_output_kept(predict, name, content, options, start):
    earlier = saved("out.jsonl", "earlier")
    outcome = predict(saved(name, content), "--out", earlier, *options)
    assert (outcome.status, outcome.err[: len(start)]) == (2, start)
    assert earlier.read_text() == "earlier"
    assert {path.name for path in Path().iterdir()} == {name, "out.jsonl"}


def test_bad_documents_are_skipped_on_request(predict, monkeypatch):
    def resolve(self, tokens, usual=Soon.resolve):
        return 1 / 0 if tokens.words == ["Boom"] else usual(self, tokens)

    monkeypatch.setattr(Soon, "resolve", resolve)
    lines = [
        b"{",
        b'{"text": "One"}',
        b'{"text": "caf\xe9"}',
        b'{"text": "Boom"}',
        b'{"text": "Two"}',
    ]
    saved("in/a.jsonl", b"\n".join(lines))
    saved("in/b.png", b"\x89PNG\r\n\x1a\n\0")
    block = b"#begin document (%b)\nd 0 0 %b %b\n\n#end document\n"
    rows = [(b"x", b"Open", b"(1"), (b"y", b"caf\xe9", b"-"), (b"z", b"Three", b"-")]
    saved("in/c.conll", b"".join(block % row for row in rows))
    outcome = predict("in", "--skip-bad")
    assert [record["sentences"] for record in records(outcome.out)] == [
        [[word]] for word in ("One", "Two", "Three")
    ]
    places = re.findall(r"(?m)^in/(\S+): .* skipped", outcome.err)
    assert sorted(places) == [
        "a.jsonl:1",
        "a.jsonl:3",
        "a.jsonl:4",
        "b.png:1",
        "c.conll:2",
        "c.conll:5",
    ]
    assert (outcome.status, outcome.err.splitlines()[-1]) == (3, "Resolved 3 and skipped 6.")
    assert predict(numbered(1), "--skip-bad").status == 0


@pytest.fixture
def work(monkeypatch):
    """The names of the documents that get resolved. Ctrl-C comes at the one named `stop`."""

    class Work(list):
        stop = None

    def call(self, items, usual=Job.__call__):
        names = [item.name for item in items if isinstance(item, corefkit.Document)]
        if done.stop in names:
            done.stop = None
            done.clear()
            raise KeyboardInterrupt
        done.extend(names)
        return usual(self, items)

    done = Work()
    monkeypatch.setattr(Job, "__call__", call)
    return done


@pytest.mark.parametrize("to", ["jsonl", "html"])
def test_an_interrupted_run_goes_on_where_it_stopped(predict, work, to):
    expected, out = predict(numbered(8), "--to", to).out, saved(f"out.{to}", "earlier")
    work.stop = "4"
    assert predict("in.jsonl", "--out", out).status not in (0, 2)
    assert out.read_text() == "earlier"
    assert predict("in.jsonl", "--out", out).status == 0
    assert (work, out.read_text()) == (list("4567"), expected)
    assert {path.name for path in Path().iterdir()} == {"in.jsonl", out.name}


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-5])


@pytest.mark.parametrize(
    ("change", "options", "redone"),
    [
        (lambda: cut_short(Path(".out.partial/output")), [], "2345"),
        (lambda: cut_short(Path(".out.partial/journal")), [], "2345"),
        (lambda: saved("in.jsonl", numbered(6).read_text().replace(": 3", ": 9")), [], "2945"),
        (lambda: numbered(2), [], ""),
        (lambda: None, ["--threshold", "0.99"], "012345"),
        (lambda: None, ["--markup", "html"], "012345"),
        (lambda: None, ["--skip-bad"], "45"),
    ],
)
def test_only_work_that_still_holds_is_kept(predict, work, change, options, redone):
    work.stop = "4"
    predict(numbered(6), "--out", "out")
    change()
    outcome = predict("in.jsonl", "--out", "out", *options)
    assert (work, "Starting again" in outcome.err) == (list(redone), "0" in redone)
    assert Path("out").read_text() == predict("in.jsonl", *options).out


def test_a_resumed_run_still_says_what_it_skipped(predict, work):
    path = saved("in.jsonl", "oops\n" + numbered(6).read_text())
    work.stop = "4"
    predict(path, "--out", "out", "--skip-bad")
    outcome = predict(path, "--out", "out", "--skip-bad")
    assert (outcome.status, outcome.err[:11], work) == (3, "in.jsonl:1:", ["4", "5"])


def test_a_full_disk_loses_nothing(predict, work):
    expected, out = predict(numbered(8)).out, saved("out", "earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) // 2 + 5, limits[1]))
    try:
        outcome = predict("in.jsonl", "--out", out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (outcome.status, out.read_text()) == (2, "earlier")
    assert "out: cannot be written" in outcome.err
    work.clear()
    predict("in.jsonl", "--out", out)
    assert (work, out.read_text()) == (list("4567"), expected)


def test_two_commands_cannot_write_one_file(predict):
    Path(".out.partial").mkdir()
    with FileLock(".out.partial/lock"):
        outcome = predict(numbered(1), "--out", "out")
    assert (outcome.status, outcome.err[:31]) == (2, "out: another command is writing")


def test_no_work_folder_is_left_where_an_open_file_cannot_be_removed(predict, monkeypatch):
    unlink, locks = os.unlink, []

    def lock(path, **options):
        locks.append(FileLock(path, **options))
        return locks[-1]

    def as_on_windows(path, **options):
        if Path(path).name == "lock" and locks[-1].is_locked:
            raise PermissionError(path)
        unlink(path, **options)

    monkeypatch.setattr("corefkit.resolver.streaming.checkpoint.FileLock", lock)
    monkeypatch.setattr(os, "unlink", as_on_windows)
    assert predict(numbered(1), "--out", "out").status == 0
    assert (Path("out").exists(), Path(".out.partial").exists()) == (True, False)


def test_the_vocabulary_stops_growing(predict, monkeypatch):
    path = saved("note.txt", f"{TEXT} Zorblaxq flimmed the quuxotic wug.")
    monkeypatch.setattr("corefkit.syntax.pipeline._WORDS_REMEMBERED", 0)
    forgetful = predict(path).out
    assert "quuxotic" not in load_pipeline().vocab.strings
    monkeypatch.setattr("corefkit.syntax.pipeline._WORDS_REMEMBERED", 10**9)
    assert predict(path).out == forgetful
    assert "quuxotic" in load_pipeline().vocab.strings
