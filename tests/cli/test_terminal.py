"""What a person sees: help that can be read, and nothing of an input that a terminal obeys."""

import json
import os
import re
import subprocess
import sys

import pytest
from typer.main import get_command

import corefkit
from corefkit.cli import app

HOSTILE = "a\x1b]0;title\x07\x9b2J"
CONTROLS = re.compile("[\x07\x1b\x9b]")


@pytest.mark.parametrize("command", [None, *get_command(app).commands])
def test_help_shows_no_value_for_a_flag(cli, command):
    outcome = cli(*filter(None, [command]), "--help")
    assert (outcome.status, "--help" in outcome.out) == (0, True)
    assert not re.search("<bool|BOOL", outcome.out)


def test_a_long_list_of_options_is_grouped(cli):
    panels = dict(re.findall(r"╭─ (\w+) (.*?)╰", cli("predict", "--help").out, re.DOTALL))
    for title, flag in [("Input", "--text-field"), ("Output", "--out"), ("Rewriting", "--span")]:
        assert flag in panels[title]
    assert re.findall(r"│ (--\S+)", panels["Options"]) == ["--help"]


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            ["predict", "--to", to]
            for to in ("resolved", "conll", "conllu", "jsonl", "html", "entities")
        ),
        ["convert", "--to", "conll"],
    ],
    ids=" ".join,
)
def test_no_control_character_reaches_a_terminal(cli, tmp_path, monkeypatch, arguments):
    record = {"id": HOSTILE, "text": f"Ada {HOSTILE}", "sentences": [["Ada", HOSTILE]]}
    (path := tmp_path / "a.jsonl").write_text(json.dumps(record))
    arguments = [*arguments, path, *["--model", "sieve"] * (arguments[0] == "predict")]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    outcome = cli(*arguments)
    assert (outcome.status, "title" in outcome.out) == (0, True)
    assert not CONTROLS.search(outcome.out + outcome.err)


def test_a_pipe_gets_the_text_as_it_is(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text(HOSTILE, encoding="utf-8")
    assert cli("predict", path, "--to", "resolved", "--model", "sieve").out == HOSTILE


@pytest.mark.parametrize("options", [[], ["--skip-bad"]])
def test_no_control_character_reaches_a_message(cli, tmp_path, options):
    lines = [{"id": HOSTILE, "text": "Hi", "clusters": 1}, {}]
    (path := tmp_path / f"{HOSTILE}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    outcome = cli("predict", path, "--model", "sieve", *options)
    assert outcome.err.count("title") == 1 + len(options)
    assert not CONTROLS.search(outcome.err)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_help_into_a_closed_pipe_exits_with_141():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "corefkit", "--help"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_document_is_shown_on_one_line():
    document = corefkit.Document("a", ["Ada", "sold", "her", "boat"] * 500, [0, 4], [[(0, 1)]])
    assert repr(document).startswith("<Document 'a' words=2000 sentences=2 chains=1 'Ada sold her")
    assert len(repr(document)) < 120
