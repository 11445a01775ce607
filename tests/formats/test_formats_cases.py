"""The acceptance files: each gives its documents, or is refused at the right line."""

import gzip
import io
import json
import re
import shutil
import warnings
from pathlib import Path

import pytest

import corefkit
from corefkit.errors import CorefkitWarning, InputError
from corefkit.formats import recognise, write
from corefkit.formats.standoff import text_of

FOLDER = Path(__file__).parents[1] / "data" / "formats"
CASES = [
    case | {"file": f"{folder}{case['file']}"}
    for folder in ("", "../more-formats/", "../tool-formats/")
    for case in json.loads((FOLDER / folder / "cases.json").read_text(encoding="utf-8"))
]
VALID = [case["file"] for case in CASES if "documents" in case]
PLAIN = [name for name in VALID if "utf16" not in name and "bom" not in name]

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")


def content(documents):
    return [(d.name, d.sentences, d.chains, d.speakers) for d in documents]


@pytest.mark.parametrize("case", [c for c in CASES if "documents" in c], ids=lambda c: c["file"])
def test_a_valid_file_gives_its_documents(case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        documents = corefkit.read(FOLDER / case["file"])
    for document, expected in zip(documents, case["documents"], strict=True):
        if "mentions" in expected:
            text, at = text_of(document)
            texts = [[text[at[a][0] : at[b - 1][1]] for a, b in c] for c in document.chains]
            assert sorted(texts) == sorted(expected["mentions"])
        else:
            assert document.sentences == expected["sentences"]
            clusters = [[[start, end - 1] for start, end in chain] for chain in document.chains]
            assert clusters == sorted(map(sorted, expected["clusters"]))
    ours = [warning for warning in caught if warning.category is CorefkitWarning]
    assert len(ours) == ("warning" in case or "zero_mention" in case["file"])


@pytest.mark.parametrize("case", [c for c in CASES if "error" in c], ids=lambda c: c["file"])
def test_a_bad_file_is_refused_at_its_line(case, cli):
    path, line = FOLDER / case["file"], case["error"]["line"]
    outcome = cli("convert", path, "--to", "jsonl")
    assert outcome.status == 2
    assert outcome.err.splitlines()[-1].startswith(f"{path}:{line}: " if line else f"{path}: ")
    assert case["error"].get("says", "") in outcome.err
    assert case["error"].get("never_says", "Traceback") not in outcome.err
    assert recognise(path) is not None


def lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.split("\n")).encode()


def shouted(line):
    keyword = r"#\s*(begin document|end document|newdoc id|global\.entity|speaker|format)|; part"
    return re.sub(keyword, lambda found: found[0].upper(), line, flags=re.IGNORECASE)


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16 and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-be"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n \n{text}\n\t\n".encode(),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
    "no blank lines": lambda text: re.sub(r"\n\s*\n", "\n", text).encode(),
    "trailing spaces": lines(lambda line: line + "  "),
    "trailing tabs": lines(lambda line: line + "\t"),
    "trimmed": lines(str.rstrip),
    "indented": lines(lambda line: "  " + line),
    "spaces for tabs": lines(lambda line: line.replace("\t", "   ")),
    "capitals": lines(shouted),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them_read_like_the_clean_one(way, tmp_path):
    for name in PLAIN:
        if way == "no blank lines" and "starred" in name:
            continue  # With no word numbers, nothing else shows its sentences.
        saved = tmp_path / Path(name).name
        saved.write_bytes(SAVED_AS[way]((FOLDER / name).read_text(encoding="utf-8")))
        if saved.suffix == ".ann":
            shutil.copy((FOLDER / name).with_suffix(".txt"), tmp_path)
        documents = corefkit.read(saved)
        assert content(documents) == content(corefkit.read(FOLDER / name)), name
        # Their own rows must also take new chains, and give them back.
        changed = [document.with_chains([[(0, 1), (2, 4)]]) for document in documents]
        if (format := documents[0].source.format) in ("conll", "conllu"):
            saved.write_text(written(changed, format), encoding="utf-8", newline="")
            assert content(corefkit.read(saved)) == content(changed), name


def written(documents, format):
    stream = io.StringIO(newline="")
    write(documents, stream, format)
    return stream.getvalue()


@pytest.mark.parametrize("format", ["conll", "jsonl", "conllu"])
def test_conversion_keeps_names_words_chains_and_speakers(format, tmp_path):
    originals = [document for name in VALID for document in corefkit.read(FOLDER / name)]
    path = tmp_path / "everything"
    text = "".join(written([document], format) for document in originals)
    path.write_text(text, encoding="utf-8", newline="")
    assert recognise(path) == format
    for document in originals:
        if format == "conll" and document.source.format != "conll" and document.speakers:
            document.speakers = [who and who.replace(" ", "_") for who in document.speakers]
    assert content(corefkit.read(path)) == content(originals)


@pytest.mark.parametrize("name", [name for name in PLAIN if not name.endswith(".ann")])
def test_the_format_is_told_by_content(name, tmp_path):
    shutil.copy(FOLDER / name, tmp_path / "data.txt")
    assert recognise(tmp_path / "data.txt") == recognise(FOLDER / name)


def test_another_encoding_is_refused_at_its_line(tmp_path):
    path = tmp_path / "litbank.conll"
    path.write_bytes((FOLDER / "litbank.conll").read_text(encoding="utf-8").encode("cp1252"))
    with pytest.raises(InputError, match=r"litbank.conll:18: .*UTF-8"):
        corefkit.read(path)
