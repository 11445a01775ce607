"""`corefkit train` and `eval`, as a user runs them."""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import corefkit
from corefkit.corpora import SAMPLE
from corefkit.formats import write
from corefkit.systems import make_system, open_model

ROOT = Path(__file__).parents[2]


def test_eval_gives_the_designed_json(cli, soon_model):
    scores = json.loads(cli("eval", "sample", "--model", soon_model, "--json").out)
    means = [scores[metric]["f1"] for metric in ("muc", "bcub", "ceafe")]
    assert scores["conll"] == pytest.approx(sum(means) / 3)
    assert "mentions:predicted" in scores["signature"]
    gold = json.loads(cli("eval", "sample", "--model", soon_model, "--json", "--gold-mentions").out)
    assert "mentions:gold" in gold["signature"]
    assert gold["mentions"]["precision"] == 100


def test_eval_is_predict_and_then_score(cli, soon_model, tmp_path):
    response = tmp_path / "response.conll"
    cli("predict", SAMPLE / "test", "--model", soon_model, "--to", "conll", "--out", response)
    scored = json.loads(cli("score", SAMPLE / "test", response, "--json").out)
    assert (
        scored["muc"] == json.loads(cli("eval", SAMPLE, "--model", soon_model, "--json").out)["muc"]
    )


def test_it_retrains_only_when_data_or_settings_changed(cli, tmp_path):
    data = Path(shutil.copytree(SAMPLE / "dev", tmp_path / "data"))

    def retrains(*more):
        outcome = cli("train", data, "--out", tmp_path / "model", "--if-changed", *more)
        assert outcome.status == 0
        return "up to date" not in outcome.err

    assert [retrains(), retrains()] == [True, False]
    assert [retrains("--without", "alias"), retrains("--without", "alias")] == [True, False]
    shutil.copy(next((SAMPLE / "test").iterdir()), data)
    assert retrains("--without", "alias")


def test_data_without_chains_is_refused(cli, tmp_path):
    with (tmp_path / "bare.jsonl").open("w") as file:
        write((one.without_chains() for one in corefkit.read(SAMPLE / "dev")), file, "jsonl")
    outcome = cli("train", tmp_path / "bare.jsonl", "--out", tmp_path / "model")
    assert outcome.status == 2
    assert "no coreference annotation" in outcome.err
    assert not (tmp_path / "model").exists()


def test_a_folder_that_is_no_model_is_never_replaced(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("train", "sample", "--out", tmp_path).status == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["soon", "ranker", "entity"])
def test_one_short_document_is_enough_to_train_on(name):
    words = "Ada sold her boat . Tom bought it because he sails .".split()  # noqa: SIM905
    chains = [[(0, 1), (2, 3)], [(2, 4), (7, 8)], [(5, 6), (9, 10)]]
    documents = [corefkit.Document("short", words, [0, 5], chains)]
    with pytest.warns(corefkit.CorefkitWarning, match="Only one document"):
        system = make_system(name).fit(documents)
    assert system.predict(documents)[0].words == words


def test_singletons_are_predicted_only_where_the_training_data_marks_them(trained):
    def with_singletons(document):
        chained = set(document.mention_spans)
        (resolution,) = make_system("sieve").resolutions([document])
        alone = [[span] for span in resolution.mentions.spans if span not in chained]
        return document.with_chains(document.chains + alone)

    dev, test = (corefkit.read("sample", split=split) for split in ("dev", "test"))
    marking = make_system("ranker", rounds=10).fit(map(with_singletons, dev))
    assert min(len(chain) for one in marking.predict(test) for chain in one.chains) == 1
    assert min(len(chain) for one in trained("ranker").predict(test) for chain in one.chains) == 2


def test_help_starts_without_spacy():
    command = [sys.executable, "-X", "importtime", "-m", "corefkit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "train" in done.stdout
    assert not [line for line in done.stderr.splitlines() if line.endswith((" spacy", " pandas"))]


def test_the_train_script_works_from_any_folder(tmp_path):
    command = [sys.executable, ROOT / "train.py", SAMPLE / "dev", "--out", "model"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert corefkit.load(tmp_path / "model").predict("Ada said that she knew.").clusters


def test_a_model_is_scored_as_it_was_trained_and_says_so(cli, tmp_path):
    cli("train", SAMPLE / "dev", "--gold-mentions", "--threshold", "0.3", "--out", tmp_path)
    scores = json.loads(cli("eval", "sample", "--model", tmp_path, "--json").out)
    assert scores["mentions"]["precision"] == 100
    assert scores["signature"].endswith("mentions:gold|syntax:spacy")
    assert (scores["model"]["threshold"], scores["model"]["language"]) == (0.3, "en")
    other = cli("eval", "sample", "--model", tmp_path, "--predicted-mentions", "--threshold", "0.6")
    assert "trained with gold_mentions=True" in other.err
    assert "threshold=0.6" in other.out
    assert other.out.endswith("mentions:predicted|syntax:spacy|trained:gold-mentions\n")
    compared = cli("compare", "sample", "sieve", tmp_path)
    assert "not comparable" in compared.err
    assert compared.out.endswith(f"mentions:gold|syntax:spacy ({tmp_path})\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--classifier tree", "classifier=logistic, not classifier=tree"),
        ("--without alias", "they differ in alias"),
        ("--features soon,lemma_match", "they differ in lemma_match"),
        ("--system entity", "system soon, not entity"),
        ("--system soon --classifier logistic --features soon --scheme ontonotes", None),
    ],
)
def test_eval_refuses_only_the_settings_that_contradict_a_model(cli, soon_model, options, cause):
    outcome = cli("eval", "sample", "--model", soon_model, *options.split())
    assert outcome.status == (2 if cause else 0)
    assert cause in outcome.err if cause else "warning" not in outcome.err


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("settings", "status", "folders"),
    [
        ("MODEL=m CLASSIFIER=tree", 2, ["m"]),
        ("MODEL=sieve", 0, ["m"]),
        ("MODEL=accurate SYSTEM=soon", 2, ["m"]),
        ("MODEL=new WITHOUT=alias", 0, ["m", "new"]),
    ],
)
def test_make_eval_replaces_no_model(
    cli, soon_model, tmp_path, monkeypatch, settings, status, folders
):
    monkeypatch.chdir(tmp_path)
    before = (shutil.copytree(soon_model, Path("m")) / "manifest.json").read_bytes()
    command = ["make", "-snf", ROOT / "Makefile", "-o", "setup", "eval", "DATA=sample", "COMMON="]
    lines = subprocess.check_output([*command, *settings.split()], text=True).splitlines()
    assert [cli(*shlex.split(line)[1:]).status for line in lines] == [0, status]
    assert Path("m/manifest.json").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == folders


@pytest.mark.parametrize(
    "command",
    [
        "eval --model sieve",
        "eval --system soon --folds 2",
        "errors --model sieve --out page.html",
        "ablate --system sieve",
        "train --out model",
        "train --from default --out model",
        "extract --out pairs.csv",
    ],
)
def test_a_corpus_in_another_language_is_refused(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    words = "Greta verkaufte ihr altes Boot , weil sie es nicht mehr bezahlen konnte ."
    record = {"sentences": [words.split()] * 3, "clusters": [[[0, 0], [2, 2], [7, 7]]]}
    Path("de.jsonl").write_text("\n".join(json.dumps(record | {"doc_key": one}) for one in "abcd"))
    outcome = cli(*command.split(), "de.jsonl")
    assert (outcome.status, outcome.out) == (2, "")
    assert "de.jsonl: the documents are in another language, probably 'de'" in outcome.err


def test_if_missing_trains_no_model_under_another_systems_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("train", "sample", "--out", "entity", "--if-missing")
    assert (outcome.status, Path("entity").exists()) == (2, False)
    assert "give --system entity" in outcome.err


def test_fit_calibrates_as_the_command_does(cli, tmp_path):
    train, dev, out = SAMPLE / "dev", tmp_path / "dev.jsonl", tmp_path / "model"
    # Once over, the sample has barely enough wrong names to calibrate on.
    twice = enumerate([*corefkit.read(SAMPLE / "train")] * 2)
    with dev.open("w", encoding="utf-8") as stream:
        write([replace(one, name=f"copy_{at}") for at, one in twice], stream, "jsonl")
    cli("train", train, "--dev", dev, "--system", "ranker", "--set", "rounds=10", "--out", out)
    system = make_system("ranker", rounds=10).fit(corefkit.read(train), dev=corefkit.read(dev))
    assert system.calibration_
    assert system.calibration_ == open_model(out).calibration_
