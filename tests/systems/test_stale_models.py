"""A stored model notices when a feature that it learned from is no longer the same."""

import json
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.features import SOON_PLUS, extract, feature
from corefkit.features.probe import changes_since, probe
from corefkit.features.registry import BUILT_IN, FEATURES, choose
from corefkit.mentions.table import COLUMNS
from corefkit.plugins import load_plugins
from corefkit.systems import Soon, SoonPlus, open_model

HEADER = """import functools, pathlib
import numpy as np
from corefkit.features import feature
from corefkit.mentions import column
HERE = pathlib.Path(__file__).parent
"""
ON_IMPORT = """
WORDS = set((HERE / "lists" / "words.txt").read_text().split())
@feature
def listed(pairs):
    return np.array([word in WORDS for word in pairs.j.head_word], dtype=bool)
"""
IN_AN_OBJECT = """
class Lexicon:
    def __init__(self, name):
        self.words = set((HERE / "lists" / name).read_text().split())
LEXICON = Lexicon("words.txt")
@feature
def listed(antecedent, anaphor):
    return anaphor.head_word in LEXICON.words
"""
ON_FIRST_USE = """
@functools.cache
def words():
    return (HERE / "lists" / "words.txt").read_text().split()
SEEN = {}
@feature
def listed(antecedent, anaphor):
    return SEEN.setdefault(anaphor.head_word, anaphor.head_word in words())
"""
IN_A_COLUMN = """
@column(bool)
def in_list(mentions):
    with open("lists/words.txt") as file:
        return np.isin(mentions.head_word, file.read().split())
@feature
def listed(pairs):
    return pairs.j.in_list
"""


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")[:1]


@pytest.fixture(autouse=True)
def plugin(tmp_path, monkeypatch):
    """Write mine.py and import it as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("lists").mkdir()
    Path("lists/words.txt").write_text("he\nshe\n")
    known = dict(FEATURES)

    def load(source=None):
        sys.modules.pop("mine", None)
        FEATURES.clear()
        FEATURES.update(known)
        COLUMNS.pop("in_list", None)
        if source:
            Path("mine.py").write_text(HEADER + source)
            load_plugins(["mine.py"])

    yield load
    load()


def store(features, dev):
    Soon(features, threshold=0.5).fit(dev, dev=dev).save("model")


def opens_quietly(model="model"):
    with warnings.catch_warnings():
        warnings.simplefilter("error", CorefkitWarning)
        return open_model(model)


@pytest.mark.parametrize("source", [ON_IMPORT, IN_AN_OBJECT, ON_FIRST_USE, IN_A_COLUMN])
def test_an_edited_word_list_is_noticed_even_if_the_probe_lacks_the_word(source, plugin, dev):
    plugin(source)
    store("alias,listed", dev)
    Path("lists/words.txt").write_bytes(b"he\r\nshe\r\n")
    plugin("# A comment changes nothing.\n" + source)
    opens_quietly()
    opens_quietly()
    Path("lists/words.txt").write_text("he\nshe\nzeppelin\n")
    plugin(source)
    with pytest.raises(CorefkitError, match="stale: the feature listed reads changed data"):
        open_model("model")


FAR = "@feature\ndef listed(pairs):\n    return far(pairs.j.sentence - pairs.i.sentence)\n"
HELPERS = {
    "function": "def far(apart):\n    return apart > 25\n",
    "lambda": "far = lambda apart: apart > 25\n",
    "constant": "LIMIT = 25\ndef far(apart):\n    return apart > LIMIT\n",
    "partial": "def over(x, by):\n    return x > by\nfar = functools.partial(over, by=25)\n",
    "method": "class Far:\n    def __call__(self, x):\n        return x > 25\nfar = Far()\n",
    "table": "def a(x):\n    return x > 25\nT = {1: a}\ndef far(x):\n    return T[1](x)\n",
}


@pytest.mark.parametrize("helper", HELPERS.values(), ids=HELPERS)
def test_edited_code_is_refused_even_if_the_probes_pairs_agree(helper, plugin, dev):
    plugin(helper + FAR)
    store("alias,listed", dev)
    plugin("\n" + helper + FAR.replace("):\n", '):\n    """Far apart."""\n    # So it is.\n'))
    opens_quietly()
    plugin(helper.replace("25", "250") + FAR)
    with pytest.raises(CorefkitError, match=r"stale: .* feature listed .* Train it again"):
        open_model("model")


def test_if_changed_trains_again_after_a_word_list_is_edited(cli, plugin, dev):
    def is_up_to_date():
        plugin(ON_IMPORT)
        options = ("--features", "alias,listed", "--threshold", "0.5", "--if-changed")
        outcome = cli("train", str(dev[0].source.path), "--out", "model", *options)
        assert outcome.status == 0
        assert "stale" not in outcome.err
        return "up to date" in outcome.err

    assert [is_up_to_date(), is_up_to_date()] == [False, True]
    Path("lists/words.txt").write_text("zeppelin\nhe\nshe")
    assert [is_up_to_date(), is_up_to_date()] == [False, True]


def test_an_edit_to_corefkit_itself_is_noticed_but_rounding_is_not():
    alias, similarity = choose("alias,head_similarity")
    record = json.loads(json.dumps(probe([alias, similarity]))) | {"library": "an older one"}

    def changed(found, change):
        def function(pairs):
            return change(found.function(pairs))

        function.__module__ = found.function.__module__
        return changes_since(record, [replace(found, function=function)])

    assert changes_since(record, [alias, similarity]) == []
    assert changed(similarity, lambda values: values + 0.001 * (np.arange(len(values)) == 9)) == []
    assert changed(similarity, np.negative) != []
    assert changed(alias, np.logical_not) != []
    record["word_lists"]["nouns.txt.gz"] += 1
    assert changes_since(record, [alias]) == [("the word list nouns.txt.gz has changed", False)]


def test_a_feature_that_cannot_run_on_the_probe_still_trains(dev):
    known = {dev[0].name: 1}

    @feature
    def by_name(pairs):
        return pairs.j.is_name * known[pairs.document.name]

    store("alias,by_name", dev)
    opens_quietly()


def test_release_1_models_open_quietly():
    opens_quietly(Path(__file__).parents[1] / "data" / "models" / "v1-soon")


RELEASE_2_PLUGIN = """from corefkit.features import feature


@feature
def far(pairs):
    return pairs.j.sentence - pairs.i.sentence > 2
"""


def test_a_release_2_model_is_refused_once_its_feature_gives_other_values(plugin):
    model = Path(__file__).parents[1] / "data" / "models" / "plugin" / "v2-far"

    def load(source):
        plugin()
        Path("mine.py").write_bytes(source.encode())
        load_plugins(["mine.py"])

    load(RELEASE_2_PLUGIN)
    opens_quietly(model)
    load(RELEASE_2_PLUGIN + "# It cannot tell this from an edit that the probe misses.\n")
    with pytest.warns(CorefkitWarning, match="a file with the feature far has been edited"):
        open_model(model)
    load(RELEASE_2_PLUGIN.replace("> 2", "> 1"))
    with pytest.raises(CorefkitError, match="stale: the feature far gives other values"):
        open_model(model)


SAME_NAME = """
@feature
def salience_rank(pairs):
    return pairs.i.head_word == pairs.j.head_word
"""


def test_a_users_feature_may_have_the_name_of_a_newer_built_in_one(plugin, dev):
    SoonPlus(threshold=0.4).fit(dev, dev=dev).save("plus")
    expected = open_model("plus").predict(dev)[0].chains
    plugin(SAME_NAME)
    pairs = extract(dev, "head_match,salience_rank")
    assert pairs.salience_rank.equals(pairs.head_match)
    assert choose("soon-plus") == [BUILT_IN[name] for name in SOON_PLUS]
    assert opens_quietly("plus").predict(dev)[0].chains == expected
    store("alias,salience_rank", dev)
    assert opens_quietly().score(dev) > 30
    plugin()
    with pytest.raises(CorefkitError, match="needs the feature salience_rank"):
        open_model("model")
