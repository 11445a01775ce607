"""Folders, splits and OntoNotes trees."""

import io
import shutil
from pathlib import Path

import pytest

import corefkit
from corefkit.corpora import SAMPLE, find_splits, list_files, require_chains
from corefkit.errors import CorefkitWarning, InputError

FOLDER = Path(__file__).parents[1] / "data" / "formats"


def put(root, *paths, word="word"):
    """Files of one document, whose name is the file's path."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"#begin document ({path});\nd 0 0 {word} (1)\n#end document\n")


def names(data, **options):
    return [document.name for document in corefkit.read(data, **options)]


def test_a_corpus_gives_the_split_that_is_asked_for(tmp_path):
    put(tmp_path, "Train/a.conll", "development/b.conll")
    assert find_splits(tmp_path) == {"train": tmp_path / "Train", "dev": tmp_path / "development"}
    assert names(tmp_path, split="dev") == ["development/b.conll"]
    assert names(tmp_path / "Train", split="dev") == ["Train/a.conll"]
    assert len(names(tmp_path)) == 2
    with pytest.raises(InputError, match=r"no test split.*train, dev"):
        names(tmp_path, split="test")


def test_splits_may_be_files(tmp_path):
    put(tmp_path, "train.english.conll", "en_gum-dev.conll", "test/a.conll")
    assert list(find_splits(tmp_path)) == ["train", "dev", "test"]
    assert names(tmp_path, split="dev") == ["en_gum-dev.conll"]


def test_stories_about_trains_and_tests_are_no_corpus(tmp_path):
    put(tmp_path, "night_train.conll", "the_test.conll", "a.conll", "b.conll")
    assert len(names(tmp_path, split="train")) == 4


def test_a_folder_of_corpora_is_not_taken_for_one_split(tmp_path):
    put(tmp_path, "a/train/x.conll", "a/test/x.conll", "b/train/x.conll")
    with pytest.raises(InputError, match="splits further down"):
        names(tmp_path, split="train")


def test_housekeeping_is_ignored_and_other_prose_is_reported(tmp_path):
    put(tmp_path, "a.conll", ".hidden.conll", "a.conll~", ".git/x", "README", "LICENSE.txt")
    (tmp_path / "loop").symlink_to(tmp_path)
    for suffix in (".ann", ".txt"):
        shutil.copy(FOLDER / f"brat_relations{suffix}", tmp_path)
    (tmp_path / "notes.txt").write_text("Ask about the second batch.")
    with pytest.warns(CorefkitWarning, match="notes.txt.*skipped") as caught:
        assert names(tmp_path) == ["a.conll", "brat_relations"]
    assert sum(warning.category is CorefkitWarning for warning in caught) == 1


@pytest.mark.parametrize(("name", "cause"), [("README", "no files"), ("a.txt", "not CoNLL")])
def test_a_folder_with_nothing_to_read_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("Only prose.")
    with pytest.raises(InputError, match=cause):
        names(tmp_path)


def test_repeated_spans_give_one_warning_for_the_folder(tmp_path, cli):
    for name in ("span_in_two_chains.conll", "many_repeated_spans.conll"):
        shutil.copy(FOLDER / name, tmp_path)
    outcome = cli("convert", tmp_path, "--to", "jsonl")
    assert outcome.err.count("warning:") == 1
    assert "13 times" in outcome.err
    assert "2 *.conll files" in outcome.err


@pytest.fixture
def ontonotes(tmp_path):
    for split in ("train", "development", "test"):
        for language in ("arabic", "chinese", "english"):
            stem = f"conll-2012/v4/data/{split}/data/{language}/annotations/bc/x/00/{split}"
            put(tmp_path, f"{stem}.v4_gold_conll", f"{stem}.v4_auto_conll")
            put(tmp_path, f"{stem}.v4_gold_skel", f"{stem}.v4_auto_skel", word="[WORD]")
    put(tmp_path, "conll-2012/v9/data/test/data/english/annotations/bc/x/00/test.v9_auto_conll")
    put(tmp_path, "conll-2012/v3/scripts/skeleton2conll.sh")
    return tmp_path


@pytest.mark.parametrize("level", [".", "conll-2012", "conll-2012/v4", "conll-2012/v4/data"])
@pytest.mark.parametrize("kind", ["gold", "auto"])
def test_an_ontonotes_tree_gives_each_english_document_once(ontonotes, level, kind):
    [name] = names(ontonotes / level, split="test", ontonotes=kind)
    assert name.endswith(f"english/annotations/bc/x/00/test.v4_{kind}_conll")
    assert len(list_files(ontonotes / level, ontonotes=kind)) == 3


@pytest.mark.parametrize("level", ["", "data", "data/english", "data/english/annotations/bc"])
def test_a_branch_of_the_tree_can_be_named(ontonotes, level):
    [name] = names(ontonotes / "conll-2012/v4/data/train" / level, split="dev")
    assert name.endswith("english/annotations/bc/x/00/train.v4_gold_conll")


@pytest.mark.parametrize(
    ("missing", "remedy"), [("*gold_conll", "--ontonotes auto"), ("*_conll", "skeleton2conll")]
)
def test_missing_ontonotes_files_are_explained(ontonotes, missing, remedy):
    for path in list(ontonotes.rglob(missing)):
        path.unlink()
    with pytest.raises(InputError, match=remedy):
        names(ontonotes, split="train")


WHOLE_RELEASE = FOLDER.with_name("ontonotes5")


@pytest.mark.parametrize("split", ["train", "dev"])
def test_the_whole_release_gives_only_documents_with_a_coreference_layer(split):
    with pytest.warns(CorefkitWarning, match="of [56] OntoNotes files have no coreference layer"):
        assert names(WHOLE_RELEASE, split=split) == ["nw/wsj/00/wsj_0001_0"]


@pytest.mark.parametrize(("split", "count"), [("test", 1), (None, 3)])
def test_the_whole_release_is_tested_on_the_shared_tasks_set(split, count):
    with pytest.warns(CorefkitWarning) as caught:
        files = list_files(WHOLE_RELEASE, split)
    assert any("the shared task's test set is read" in str(one.message) for one in caught)
    assert len(files) == count
    assert "conll-2012-test" in files[0].parts


def test_a_document_with_part_minus_one_can_be_read():
    assert names(next(WHOLE_RELEASE.rglob("ot_0909.gold_conll"))) == ["pt/ot/09/ot_0909"]


def test_the_shared_task_keeps_a_document_in_which_nothing_corefers(tmp_path):
    put(tmp_path, "a.v4_gold_conll")
    (tmp_path / "b.v4_gold_conll").write_text("#begin document (b);\nd 0 0 w -\n#end document\n")
    assert names(tmp_path) == ["a.v4_gold_conll", "b"]


def test_several_paths_can_be_read_at_once(tmp_path):
    put(tmp_path, "a.conll", "b.conll")
    assert names([tmp_path / "b.conll", str(tmp_path / "a.conll")]) == ["b.conll", "a.conll"]
    assert names(tmp_path.glob("a.*")) == ["a.conll"]


@pytest.mark.parametrize("data", [None, 7, [], [None], b"a.conll", io.StringIO("x"), "word " * 99])
def test_what_is_no_path_is_refused(data):
    with pytest.raises(corefkit.CorefkitError, match="path"):
        corefkit.read(data)


def test_the_name_sample_yields_to_a_real_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_splits("sample")["train"] == SAMPLE / "train"
    put(tmp_path, "sample/a.conll")
    assert names("sample") == ["sample/a.conll"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no_entity.conllu", "no coreference annotation"), ("singletons_only.conll", "singletons")],
)
def test_data_with_no_links_is_refused_for_training(name, cause):
    with pytest.raises(InputError, match=cause):
        require_chains(corefkit.read(FOLDER / name), name)
