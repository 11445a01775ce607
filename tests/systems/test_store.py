"""Stored models: the same data gives the same files, and damaged ones are refused."""

import json
import random
import shutil
from pathlib import Path

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.systems import make_system, open_model
from corefkit.systems.store import FORMAT_VERSION


@pytest.fixture
def model(soon_model, tmp_path):
    return Path(shutil.copytree(soon_model, tmp_path / "model"))


def edit_manifest(model, **changes):
    path = model / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_setting_that_only_training_reads_is_not_ignored_in_silence(model):
    with pytest.warns(CorefkitWarning, match="classifier=tree is ignored"):
        system = corefkit.load(model, classifier="tree", linking="best-first").system
    assert (system.classifier, system.linking) == ("logistic", "best-first")


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "soon", "classifier": "logistic"},
        {"name": "soon", "classifier": "tree"},
        {"name": "soon", "classifier": "boosted"},
        {"name": "entity", "rounds": 5},
    ],
    ids=str,
)
def test_the_same_seed_gives_the_same_files(settings, tmp_path):
    documents = corefkit.read("sample", split="dev")
    for folder in "ab":
        make_system(**settings, seed=3).fit(documents).save(tmp_path / folder)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_newer_model_is_refused(cli, model):
    edit_manifest(model, format_version=FORMAT_VERSION + 1)
    outcome = cli("eval", "sample", "--model", model)
    assert outcome.status == 2
    assert "Upgrade corefkit" in outcome.err


def test_another_analysis_version_loads_with_advice(model):
    edit_manifest(model, analysis_version=0)
    with pytest.warns(CorefkitWarning, match="Retraining is advised"):
        assert open_model(model).name == "soon"


def test_a_missing_part_is_named(model):
    (model / "state.json").unlink()
    with pytest.raises(CorefkitError, match=r"state\.json: this part of the model is missing"):
        open_model(model)


@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
def test_a_mutated_model_loads_or_gets_corefkits_own_error(model):
    chance, whole, refused = random.Random(0), contents(model), 0
    manifest = json.loads(whole["manifest.json"])
    for _ in range(300):
        name = chance.choice([*whole, "manifest.json"])
        content = whole[name]
        at = chance.randrange(len(content))
        odd = {
            chance.choice(list(manifest)): chance.choice([None, [], {}, "x", -1, [[]], {"a": 1}])
        }
        mutations = [
            content[:at],
            content[:at] + bytes([chance.randrange(256)]) + content[at + 1 :],
            content[:at] + content[at + chance.randrange(1, 40) :],
            json.dumps(manifest | odd).encode(),
        ]
        (model / name).write_bytes(chance.choice(mutations))
        try:
            assert open_model(model).describe()
        except CorefkitError as error:
            assert str(error).startswith(str(model))
            refused += 1
        (model / name).write_bytes(content)
    assert refused > 150


def test_a_failed_save_leaves_the_earlier_model(model, monkeypatch):
    system, before = open_model(model), contents(model)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(CorefkitError, match="No space left"):
        system.save(model)
    assert contents(model) == before
    assert list(model.parent.iterdir()) == [model]


def test_saving_keeps_the_folder_and_a_kill_leaves_a_whole_model(model, monkeypatch):
    inode, system = model.stat().st_ino, open_model(model).set_params(threshold=0.9)

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "hardlink_to", killed)
        system.save(model)
    assert open_model(model).threshold == 0.9
    system.set_params(threshold=0.8).save(model)
    assert open_model(model).threshold == 0.8
    assert model.stat().st_ino == inode
    assert not list(model.glob(".*"))


def test_a_model_keeps_its_gold_mentions_but_text_gets_predicted_ones(tmp_path):
    dev = corefkit.read("sample", split="dev")
    trained = make_system("soon", gold_mentions=True, threshold=0.5).fit(dev, dev=dev)
    trained.save(tmp_path)
    assert open_model(tmp_path).score(dev) == trained.score(dev)
    assert json.loads((tmp_path / "manifest.json").read_text())["language"] == "en"
    with pytest.warns(CorefkitWarning, match="trained with gold_mentions=True"):
        assert corefkit.load(tmp_path).predict("Ada said that she knew her way.").clusters
