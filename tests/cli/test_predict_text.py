"""The options of `corefkit predict` for markup, known entities and rewriting."""

import json
import sys
from pathlib import Path

import pytest

import corefkit
from corefkit.formats.raw import read_entity_list

STORY = (
    'Ada Pell bought a boat. She painted it. "I like her boat," said Martin. '
    "The boat sank, and Ada lost her oars."
)


@pytest.fixture
def predict(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, content, *options):
        Path(name).write_text(content, encoding="utf-8")
        return cli("predict", name, *options)

    return run


@pytest.fixture(scope="module")
def story():
    return corefkit.load().predict(STORY)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--edit-threshold", "1"], {"threshold": 1}),
        (["--replace", "speakers,descriptions"], {"replace": ("speakers", "descriptions")}),
        (["--names", "short"], {"names": "short"}),
        (["--no-quotations"], {"quotations": False}),
        (["--span", "24:39"], {"span": (24, 39)}),
    ],
)
def test_every_option_of_edits_has_a_flag(predict, story, flags, options):
    flags, options = ["--edit-threshold", "0", *flags], {"threshold": 0} | options
    expected = story.resolved_text(**options)
    assert expected != story.resolved_text(threshold=0)
    assert predict("a.txt", STORY, "--to", "resolved", *flags).out == expected
    record = json.loads(predict("a.txt", STORY, "--details", *flags).out)
    assert (record["resolved"], record["edits"]) == (expected, story.to_dict(**options)["edits"])


@pytest.mark.parametrize(
    ("name", "options", "is_code"),
    [
        ("a.md", [], True),
        ("a.txt", ["--markup", "markdown"], True),
        ("a.md", ["--markup", "plain"], False),
    ],
)
def test_markup_goes_by_the_option_and_then_by_the_name(predict, name, options, is_code):
    record = json.loads(predict(name, "Ada left.\n\n    She sold her boat.\n", *options).out)
    assert (record["sentences"][-1] == ["Ada", "left", "."]) == is_code


def test_entities_are_listed_and_known_ones_obeyed(predict, monkeypatch):
    Path("cast.csv").write_text("Elizabeth Bennet, Lizzy, Eliza\n")
    arguments = ["Lizzy sold her boat. Eliza left.", "--to", "entities", "--entities", "cast.csv"]
    record = json.loads(predict("a.txt", *arguments).out)
    (entity,) = record["entities"]
    assert (record["doc_key"], entity["name"], entity["count"]) == ("a", "Elizabeth Bennet", 3)
    assert (sorted(entity["aliases"]), entity["pronouns"]) == (["Eliza", "Lizzy"], ["her"])
    assert "one of the inputs" in predict("a.txt", *arguments, "--out", "cast.csv").err
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert predict("a.txt", *arguments).out.startswith("   3  Elizabeth Bennet; also ")


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffName,Aliases,\r\n"Pell, Ltd.",the firm,Pell\r\n,,\r\nAda,,\r\n',
        "Pell, Ltd.\tthe firm\nAda\nPell, Ltd.\tPell",
        "Pell, Ltd.; the firm; Pell\n\nAda\n",
        '{"Pell, Ltd.": ["the firm", "Pell"], "Ada": []}',
        '[{"name": "Pell, Ltd.", "aliases": ["the firm", "Pell"]}, {"name": "Ada", "aliases": []}]',
    ],
)
def test_a_list_of_entities_is_read_as_people_write_it(tmp_path, content):
    (path := tmp_path / "cast").write_bytes(content.encode())
    assert read_entity_list(path) == {"Pell, Ltd.": ["the firm", "Pell"], "Ada": []}


def test_mixed_separators_are_warned_of(tmp_path):
    (path := tmp_path / "cast").write_text("Ada; Addy\nMartin Pell, Mart\n")
    with pytest.warns(corefkit.CorefkitWarning, match="cast:2: this comma is read as part"):
        read_entity_list(path)


@pytest.mark.parametrize(
    ("cast", "options", "start"),
    [
        ('{\n"Ada": [', [], "cast:2: this is not valid JSON"),
        ('"Ada, A\nMartin', [], "cast:2: a quote is not closed"),
        ("Ada, Pell\nMartin, Pell", [], "cast: the list gives 'Pell' to both"),
        ("", [], "cast: the file is empty"),
        ("Ada", ["--to", "resolved", "--span", "9:2"], "--span takes START:END"),
        ("Ada", ["--to", "resolved", "--replace", "nouns"], "Cannot replace 'nouns'"),
        ("Ada", ["--names", "short"], "The options for rewriting need --to resolved"),
    ],
)
def test_a_bad_list_or_option_is_refused(predict, cast, options, start):
    Path("cast").write_text(cast)
    outcome = predict("a.txt", STORY, "--entities", "cast", *options)
    assert (outcome.status, outcome.err[: len(start)]) == (2, start)


def test_text_that_is_not_english_is_warned_of_once(predict):
    german = "Die Frau verkaufte gestern ihr altes Boot, weil sie nicht mehr segeln wollte. " * 3
    outcome = predict("a.json", json.dumps([STORY, german, german]))
    assert (outcome.status, outcome.err.count("warning:")) == (0, 1)
    assert "a_1: A text does not seem to be English" in outcome.err
