import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError
from corefkit.features import extract, feature
from corefkit.features.registry import BUILT_IN, FEATURES
from corefkit.mentions import Gender
from corefkit.mentions.table import COLUMNS
from corefkit.systems import Soon

WORKBENCH = Path(__file__).parents[2] / "features"
MODULE = '''from corefkit.features import feature

@feature(group="mine")
def same_initial(pairs):
    """They start with the same letter."""
    return pairs.i.text.astype("U1") == pairs.j.text.astype("U1")
'''


@pytest.fixture(autouse=True)
def forget(tmp_path, monkeypatch):
    """Work in an empty folder, and unload the test's plugins afterwards, or when called."""
    monkeypatch.chdir(tmp_path)
    # `python -m pytest` puts the checkout on the path, whose `features` would hide the copy.
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one != str(WORKBENCH.parent)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload():
        for name, found in list(FEATURES.items()):
            if found.function.__module__.partition(".")[0] in ("features", "mine", __name__):
                del FEATURES[name]
        FEATURES.update(BUILT_IN)
        COLUMNS.pop("initial", None)
        for name in list(sys.modules):
            if name.partition(".")[0] in ("features", "mine"):
                del sys.modules[name]

    unload()
    yield unload
    unload()


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


def test_a_new_module_in_the_workbench_is_usable_everywhere(cli, forget, dev):
    shutil.copytree(WORKBENCH, "features")
    Path("features/initials.py").write_text(MODULE)
    assert "same_initial" not in cli("features").out
    listed = [
        line.split(maxsplit=2)
        for line in cli("features", "--plugin", "./features").out.splitlines()
    ]
    assert ["same_initial", "mine", "They start with the same letter."] in listed
    chosen = ("--features", "alias,grows_longer,same_initial", "--plugin", "./features")
    rows = json.loads(cli("ablate", "sample", *chosen, "--only", "mine", "--json").out)
    assert rows[1]["name"] == "without same_initial"
    assert rows[1]["delta"] < 0
    pairs = extract(dev, "same_initial")
    assert pairs.same_initial.equals(pairs.i_text.str[0] == pairs.j_text.str[0])

    assert cli("train", "sample", "--out", "model", *chosen).status == 0
    forget()
    refused = cli("describe", "model")
    assert refused.status == 2
    assert "needs the feature grows_longer" in refused.err
    assert "features" not in sys.modules
    assert "same_initial" in cli("describe", "model", "--plugin", "./features").out


@pytest.mark.parametrize(
    "plugin", ["mine", "mine.py", "./mine.py", "ideas", "ideas/", "ideas/mine.py"]
)
def test_a_plugin_is_a_name_a_file_or_a_folder(cli, plugin):
    folder = Path("ideas" if "ideas" in plugin else ".")
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(MODULE)
    (found,) = json.loads(cli("features", "mine", "--plugin", plugin, "--json").out)
    assert (found["name"], found["group"]) == ("same_initial", "mine")


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("x = 1\ndef broken(:", 2, "SyntaxError"),
        ("\n\nimport absent_module", 3, "No module named 'absent_module'"),
        (MODULE.replace("same_initial", "alias"), 3, "The name alias is taken"),
        (MODULE.replace("group=", ""), 3, "Give the group by keyword"),
        (MODULE.replace("i.text", "i.txet"), 6, "The feature same_initial failed on conversation/"),
    ],
)
def test_a_fault_in_a_plugin_is_reported_at_its_line(cli, tmp_path, source, line, message):
    Path("mine.py").write_text(source)
    outcome = cli(
        *("extract", "sample", "--split", "dev", "--out", "pairs.csv"),
        *("--features", "mine", "--plugin", "mine.py"),
    )
    last = outcome.err.splitlines()[-1]
    assert outcome.status == 2
    assert last.startswith(f"{tmp_path.resolve() / 'mine.py'}:{line}: ")
    assert message in last


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda pairs: pairs.i.is_name[1:], "one value a pair"),
        (lambda pairs: None, "one value a pair"),
        (lambda pairs: [[0] * row for row in pairs.i.row], "booleans, numbers or"),
        (lambda pairs: pairs.i.text, "booleans, numbers or"),
        (
            lambda pairs: (
                pd.Categorical(pairs.i.text) if "news" in pairs.document.name else pairs.i.row
            ),
            "keep to one type",
        ),
    ],
)
def test_wrong_values_name_their_feature(values, message, dev):
    def faulty(pairs):
        return values(pairs)

    with pytest.raises(CorefkitError, match=f"The feature faulty .*{message}"):
        extract(dev, faulty)


def test_a_passed_function_needs_a_name_of_its_own(dev):
    def alias(pairs):
        return pairs.i.is_name

    with pytest.raises(CorefkitError, match="written with def"):
        extract(dev, [lambda pairs: pairs.i.is_name])
    with pytest.raises(CorefkitError, match="The name alias is taken"):
        extract(dev, [alias])


def test_a_feature_may_be_redefined_but_a_model_notices_another_type(dev):
    as_category = True

    def anaphor_head(pairs):
        return pd.Categorical(pairs.j.head_word) if as_category else pairs.j.head

    feature(feature(anaphor_head))
    system = Soon("alias,string_match,anaphor_head").fit(dev[1:], dev=dev[1:])
    assert system.score(dev[:1]) > 10  # It meets categories that training did not.
    as_category = False
    with pytest.raises(CorefkitError, match="anaphor_head gave a Categorical in training"):
        system.score(dev[:1])


def test_missing_and_infinite_numbers_can_be_learned_from(dev):
    def patchy(pairs):
        return np.where(pairs.i.is_pronoun, np.nan, np.where(pairs.i.is_name, np.inf, 1.0))

    assert Soon(["string_match", patchy]).fit(dev[1:], dev=dev[1:]).score(dev[:1]) > 10


def test_pair_tables_export_to_parquet_and_csv(cli, dev):
    for name in ("pairs.parquet", "pairs.csv"):
        assert cli("extract", "sample", "--split", "dev", "--out", name).status == 0
    expected = extract(dev)
    assert pd.read_parquet("pairs.parquet").to_dict("list") == expected.to_dict("list")
    assert pd.read_csv("pairs.csv", keep_default_na=False).to_dict("list") == expected.to_dict(
        "list"
    )


def test_every_feature_is_listed_with_a_description(cli):
    listed = json.loads(cli("features", "--json").out)
    assert {found["name"] for found in listed} == set(FEATURES)
    built_in = [one for one in listed if "corefkit" in FEATURES[one["name"]].function.__module__]
    assert all(found["description"] and found["group"] for found in built_in)


def test_features_get_lemmas_parts_of_speech_and_morphology():
    def facts(antecedent, anaphor):
        document, verb = anaphor.document, anaphor.governor
        found = (document.lemmas, document.pos, document.morph("Tense"), document.morphology)
        return " ".join(column[verb] for column in found)

    words = ["The", "geese", "swim", ".", "They", "flew", "."]
    pairs = extract(corefkit.Document("geese", words, [0, 4]), facts)
    assert pairs.facts.tolist() == ["fly VERB Past Tense=Past|VerbForm=Fin"]


def test_built_in_features_never_run_the_lemmatiser(dev, monkeypatch):
    monkeypatch.setattr("corefkit.syntax.tokens.Tokens._forms", None)
    assert len(extract(dev[:1], list(BUILT_IN)))


def test_a_function_of_two_mentions_gives_what_the_array_form_does(dev):
    def slow(antecedent, anaphor):
        return antecedent.head_word == anaphor.head_word

    def genders(antecedent, anaphor):
        return anaphor.gender.name if anaphor.gender is not Gender.UNKNOWN else "?"

    def length(antecedent, anaphor):
        return None if anaphor.is_pronoun else len(anaphor.words)

    pairs = extract(dev, ["head_match,j_pronoun", slow, genders, length])
    assert pairs.slow.equals(pairs.head_match)
    assert set(pairs.genders.cat.categories) == {"?", "MALE", "FEMALE", "NEUTER"}
    assert pairs.length.equals((pairs.j_end - pairs.j_start).astype(float).mask(pairs.j_pronoun))
    assert Soon([slow, genders, length]).fit(dev[1:], dev=dev[1:]).score(dev[:1]) > 10


def test_a_rare_category_may_be_missing_from_whole_documents(dev):
    def rare(antecedent, anaphor):
        return "both" if antecedent.head_lemma == anaphor.head_lemma == "i" else None

    assert set(extract(dev, rare).rare.dropna()) == {"both"}
    system = Soon(["string_match", rare], threshold=0.5).fit(dev, dev=dev)
    assert corefkit.Resolver(system).predict("The key fell. The key broke.").clusters


COLUMN = """from corefkit.features import feature
from corefkit.mentions import column

@column(str)
def initial(mentions):
    return [text[0] for text in mentions.text]

@feature(group="mine")
def same_initial(antecedent, anaphor):
    return antecedent.initial == anaphor.initial
"""


def test_a_plugin_adds_a_mention_column_that_workers_know(cli):
    Path("mine.py").write_text(COLUMN)
    chosen = ("--features", "mine", "--plugin", "mine.py", "--split", "dev", "--jobs", "2")
    assert cli("extract", "sample", "--out", "pairs.parquet", *chosen).status == 0
    pairs = pd.read_parquet("pairs.parquet")
    assert pairs.same_initial.equals(pairs.i_text.str[0] == pairs.j_text.str[0])


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("def initial", "def gender", 4, "The name gender is taken"),
        ("def initial", "def head", 4, "The name head is taken"),
        ("@column(str)", "@column", 4, "Give the type"),
        ("@column(str)", "@column(bool)", 10, "not of its type, bool"),
        ("mentions.text]", "mentions.text[1:]]", 10, "one value a mention"),
        ("anaphor.initial", "anaphor.inital", 10, "no column 'inital'"),
    ],
)
def test_a_fault_in_a_column_is_named(cli, old, new, line, message):
    Path("mine.py").write_text(COLUMN.replace(old, new))
    chosen = ("--features", "mine", "--plugin", "mine.py", "--split", "dev")
    last = cli("extract", "sample", "--out", "pairs.csv", *chosen).err.splitlines()[-1]
    assert f"mine.py:{line}: " in last
    assert message in last
