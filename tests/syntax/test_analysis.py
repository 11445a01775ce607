"""The spaCy pass, its cache, and finding the pipeline."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise


@pytest.fixture
def document():
    return corefkit.read("sample", split="dev")[0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    load_pipeline()
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(cache):
    return sorted(cache.rglob("*.npz"))


def facts(tokens):
    return tokens.tags, tokens.deps, tokens.heads, tokens.entities, tokens.context.tobytes()


def test_the_files_own_words_and_sentences_are_kept(document):
    (tokens,) = analyse([document])
    assert (tokens.words, tokens.sentence_starts) == (document.words, document.sentence_starts)
    assert np.array_equal(tokens.sentence[tokens.heads], tokens.sentence)


def test_a_parse_is_cached_by_content(document, cache):
    (first,) = analyse([document])
    (entry,) = entries(cache)
    written = entry.stat().st_ino
    (again,) = analyse([replace(document, name="another name", chains=[])])
    assert (entries(cache), entry.stat().st_ino) == ([entry], written)
    assert facts(again) == facts(first)
    analyse([replace(document, words=["Yes", *document.words[1:]])])
    assert len(entries(cache)) == 2


@pytest.mark.parametrize("kept", [0, 10, 500, -20])
def test_a_damaged_entry_is_rebuilt(document, cache, kept):
    (first,) = analyse([document])
    (entry,) = entries(cache)
    whole = entry.read_bytes()
    entry.write_bytes(whole[:kept])
    assert facts(analyse([document])[0]) == facts(first)
    assert entry.stat().st_size == len(whole)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(document, cache):
    cache.write_text("a file where the folder should be")
    with pytest.warns(CorefkitWarning, match="COREFKIT_CACHE"):
        (tokens,) = analyse([document])
    assert len(tokens.tags) == len(document.words)


def test_raw_text_is_never_written_to_disk(cache):
    analyse([tokenise(load_pipeline(), "Ada sold her boat.")])
    assert not cache.exists()


def test_two_commands_share_one_cache(tmp_path):
    pipeline = str(load_pipeline().path)
    settings = os.environ | {"COREFKIT_CACHE": str(tmp_path), "COREFKIT_SPACY": pipeline}
    command = [sys.executable, "-m", "corefkit", "eval", "sample", "--model", "sieve", "--json"]
    running = [subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (process.communicate()[0] for process in running)
    assert [process.returncode for process in running] == [0, 0]
    assert first == second
    assert len([file for file in tmp_path.rglob("*") if file.is_file()]) == 3


def test_file_syntax_refuses_a_file_without_trees(document):
    with pytest.raises(CorefkitError, match=r"\.conll:1: .* no parse trees"):
        analyse([document], syntax="file")


def test_a_missing_pipeline_is_not_fetched_when_downloads_are_forbidden(tmp_path, monkeypatch):
    from corefkit.syntax import pipeline

    if pipeline.find_spec(pipeline.PACKAGE):
        pytest.skip("the pipeline is installed as a package")
    monkeypatch.delenv("COREFKIT_SPACY", raising=False)
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    monkeypatch.setenv("COREFKIT_OFFLINE", "1")
    with pytest.raises(CorefkitError, match="python -m spacy download"):
        pipeline.ensure_pipeline()


def test_a_wrong_pipeline_setting_is_named(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("COREFKIT_SPACY", str(tmp_path))
    outcome = cli("eval", "sample", "--model", "sieve")
    assert outcome.status == 2
    assert "COREFKIT_SPACY" in outcome.err
