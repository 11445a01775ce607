"""The spaCy pass, its cache, and finding the pipeline."""

import os
import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
import spacy
from released import MODELS

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.document import Document
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import STOCK, Identity, load_pipeline
from corefkit.syntax.text import tokenise
from corefkit.syntax.vectors import default_vectors
from corefkit.systems import make_system, open_model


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


@pytest.fixture(scope="module")
def with_ruler(tmp_path_factory):
    """A copy of the stock pipeline, under the same name, to which every noun is a person."""
    nlp, folder = spacy.load(load_pipeline().path), tmp_path_factory.mktemp("mine")
    ruler = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    ruler.add_patterns([{"label": "PERSON", "pattern": [{"TAG": "NN"}]}])
    nlp.to_disk(folder)
    return str(folder)


def test_the_stock_pipeline_has_the_content_that_older_models_are_checked_against():
    assert default_vectors().pipeline == STOCK


def test_an_extended_pipeline_gets_no_stale_parse(document, cache, with_ruler, monkeypatch):
    (stock,) = analyse([document])
    monkeypatch.setenv("COREFKIT_SPACY", with_ruler)
    (extended,) = analyse([document])
    assert extended.vectors.pipeline.name == stock.vectors.pipeline.name
    assert len(extended.entities) > len(stock.entities)


def test_a_model_notices_a_pipeline_of_the_same_name(document, with_ruler, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("COREFKIT_SPACY", with_ruler)
        make_system("soon").fit([document], dev=[document]).save(tmp_path / "model")
        with pytest.warns(CorefkitWarning, match="differs in its entity_ruler"):
            open_model(MODELS / "v1-entity").predict([document])
    with pytest.warns(CorefkitWarning, match="differs in its entity_ruler"):
        open_model(tmp_path / "model").predict([document])


def test_a_pipeline_is_known_by_its_weights_and_not_by_its_name():
    assert not STOCK._replace(name="en_renamed-1.0").differences(STOCK.name, None)
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("tagger")
    tagger.add_label("NN")
    nlp.initialize()
    before = Identity.of(nlp, "none")
    layer = next(one for one in tagger.model.walk() if "W" in one.param_names)
    layer.set_param("W", layer.get_param("W") + 1)
    assert Identity.of(nlp, "none").differences(*before) == ["tagger"]


def test_spacys_symbols_have_vectors_in_new_models_and_none_in_older_ones(document, tmp_path):
    (tokens,) = analyse([Document("a", ["number", "agent", "boat"])])
    make_system("soon").fit([document], dev=[document]).save(tmp_path / "new")
    new, old = (
        open_model(one).as_trained(tokens) for one in (tmp_path / "new", MODELS / "v1-entity")
    )
    assert (new.vector_rows >= 0).tolist() == [True, True, True]
    assert (old.vector_rows >= 0).tolist() == [False, False, True]
    assert pickle.loads(pickle.dumps(old.vectors)) is old.vectors


def test_tokens_are_frozen(document):
    with pytest.raises(FrozenInstanceError):
        analyse([document])[0].genre = "news"


@pytest.mark.parametrize(
    ("text", "openings"),
    [
        ("The police spoke to Mrs. K. She said nothing.", ["The", "She"]),
        ("The fees are in Schedule D. Tenants must pay them.", ["The", "Tenants"]),
        ("The paper is by Ida K. Marsh and Tom R. May.", ["The"]),
    ],
)
def test_a_sentence_may_end_with_a_letter(text, openings):
    (tokens,) = analyse([tokenise(load_pipeline(), text)])
    assert [tokens.words[at] for at in tokens.sentence_starts] == openings


def test_a_name_with_underscores_is_one_word_and_emphasis_is_not():
    words = tokenise(load_pipeline(), "Set n_iter_, _max_len _now_.").words
    assert words == ["Set", "n_iter_", ",", "_max_len", "_", "now", "_", "."]
