"""The mention-pair model in a language that corefkit has no rules for."""

import json
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import corefkit
from corefkit.errors import CorefkitError
from corefkit.evaluation import score
from corefkit.features import SOON_PLUS, extract
from corefkit.features.registry import FEATURES
from corefkit.mentions import find_mentions
from corefkit.syntax.analysis import analyse
from corefkit.systems import SoonPlus

pytestmark = pytest.mark.filterwarnings("ignore:.*a mention on an empty node")
ROOT = Path(__file__).parents[2]
FILE = {"language": "nb", "syntax": "file"}
OPTIONS = ("--language", "nb", "--syntax", "file")
WOMEN, MEN = ["Kari", "Ingrid", "Astrid", "Solveig"], ["Ola", "Lars", "Håkon", "Bjørn"]
THINGS = ["båt", "sykkel", "hest", "bil", "vogn", "stol"]
PRONOUN = "PRON Animacy=Hum|Gender={}|Number=Sing|Person=3|PronType=Prs"


def conllu(name, sentences):
    """Each word is `ID FORM LEMMA UPOS FEATS HEAD DEPREL`, and then perhaps its entity."""
    lines = [f"# newdoc id = {name}", "# global.Entity = eid-etype-head-other"]
    for sentence in sentences:
        for word in sentence.split("; "):
            number, form, lemma, tag, features, head, relation, *entity = word.split()
            tree = ["_", "_", f"{head}:{relation}"] if "." in number else [head, relation, "_"]
            misc = f"Entity=({name}{entity[0]}--1)" if entity else "_"
            lines.append("\t".join([number, form, lemma, tag, "_", features, *tree, misc]))
        lines.append("")
    return "\n".join([*lines, ""])


def story(seed):
    """Only gender tells who "hun" and "han" are. The last subject is left out, as in Spanish."""
    choose, name = random.Random(seed), f"d{seed}"
    people = [(choose.choice(WOMEN), "Fem", "hun", "e1"), (choose.choice(MEN), "Masc", "han", "e2")]
    one, two = (
        f"{who} {who} PROPN Gender={gender} 2 %s {entity}"
        for who, gender, _, entity in choose.sample(people, 2)
    )
    stop = "{} . . PUNCT _ 2 punct"
    sentences = [
        f"1 {one % 'nsubj'}; 2 møtte møte VERB _ 0 root; 3 {two % 'obj'}; {stop.format(4)}"
    ]
    for number, thing in enumerate(choose.sample(THINGS, 4)):
        _, gender, word, entity = choose.choice(people)
        sentences.append(
            f"1 {word} {word} {PRONOUN.format(gender)} 2 nsubj {entity}; "
            f"2 kjøpte kjøpe VERB _ 0 root; 3 {thing}en {thing} NOUN Definite=Def 2 obj t{number}; "
            f"4 fra fra ADP _ 5 case; 5 gården gård NOUN Definite=Def 3 nmod g; {stop.format(6)}"
        )
    sentences.append(
        f"0.1 _ _ PRON _ 1 nsubj {entity}; 1 gråter gråte VERB Gender={gender}|Number=Sing 0 root"
    )
    return conllu(name, sentences)


@pytest.fixture(autouse=True)
def no_pipeline(monkeypatch, tmp_path):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("COREFKIT_OFFLINE", "1")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stories")
    for split, seeds in {"train": range(24), "dev": range(24, 30)}.items():
        (folder / f"{split}.conllu").write_text("".join(map(story, seeds)), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def dev(corpus):
    return corefkit.read(corpus, split="dev")


@pytest.fixture(scope="module")
def model(corpus, dev, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "nb"
    SoonPlus(**FILE).fit(corefkit.read(corpus, split="train"), dev=dev).save(folder)
    return folder


def table(tmp_path, *sentences):
    (tmp_path / "d.conllu").write_text(conllu("d", sentences), encoding="utf-8")
    (tokens,) = analyse(corefkit.read(tmp_path / "d.conllu"), **FILE)
    return find_mentions(tokens).to_frame().set_index("text")


def test_a_stored_model_knows_its_language_and_writes_its_zeros(cli, corpus, dev, model, tmp_path):
    blind = tmp_path / "blind.conllu"
    blind.write_text(
        re.sub(r"Entity=\S+", "_", (corpus / "dev.conllu").read_text("utf-8")), "utf-8"
    )
    done = cli("predict", blind, "--model", model, "--out", tmp_path / "out.conllu")
    assert done.status == 0, done.err
    found = corefkit.read(tmp_path / "out.conllu")
    assert [one.zero_mentions for one in found] == [1] * len(dev)
    assert score(dev, found, singletons="drop").conll > 95


def test_several_jobs_need_no_english_pipeline(corpus, model, monkeypatch):
    monkeypatch.delenv("COREFKIT_SPACY", raising=False)
    command = [sys.executable, "-m", "corefkit", "predict", corpus / "dev.conllu", "--jobs", "2"]
    done = subprocess.run([*command, "--model", model], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_result_has_named_entities_and_reasons_but_no_edits(dev, model):
    result = corefkit.load(model).predict(dev[0])
    people = {one.name: one.pronouns for one in result.entities if one.pronouns}
    assert people == {name: ["hun" if name in WOMEN else "han"] for name in people} != {}
    assert [one.mentions for one in result.entities] == result.clusters
    assert all(one.text for chain in result.clusters for one in chain)
    assert {one.feature for one in result.explanations()[0].evidence} <= set(SOON_PLUS)
    assert "gården" in result.to_html() and json.loads(result.to_json())["resolved"] is None
    with pytest.raises(CorefkitError, match="English only"):
        result.resolved_text()


def test_every_universal_feature_has_values_and_a_zero_takes_its_verbs_gender(dev):
    pairs = extract(dev, "universal", sampling="all", **FILE)
    assert set(SOON_PLUS) < set(pairs) and not pairs.isna().any(axis=None)
    zeros = pairs.query("j_text == '∅' and i_kind == 'name'")
    assert len(zeros) == 2 * len(dev)
    assert ((zeros.gender_agreement == "yes") == zeros.label).all()
    assert {"hun", "han"} < set(pairs.j_word)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((*OPTIONS, "--features", "soon,demonym,j_verb"), "cannot have demonym, j_verb"),
        ((*OPTIONS, "--system", "entity"), "English only"),
        (("--language", "Norwegian"), "ISO 639"),
        (("--language", "nn"), "--syntax file"),
        ((), "--language nb"),
    ],
)
def test_what_a_language_cannot_have_is_refused(cli, corpus, tmp_path, options, message):
    done = cli("train", corpus, "--out", tmp_path / "model", *options)
    assert done.status == 2 and message in " ".join(done.err.split())


def test_a_quoted_i_is_its_speaker_whose_surname_has_her_gender(tmp_path):
    found = table(
        tmp_path,
        "1 Kari Kari PROPN Gender=Fem 3 nsubj; 2 Holm Holm PROPN _ 1 flat:name; "
        "3 kom komme VERB _ 0 root",
        "1 - - PUNCT _ 3 punct; 2 Jeg jeg PRON Number=Sing|Person=1 3 nsubj; "
        "3 selger selge VERB _ 0 root; 4 min min PRON Gender=Masc|Poss=Yes 5 nmod; "
        "5 båt båt NOUN Gender=Masc 3 obj; 6 sier si VERB _ 3 parataxis; "
        "7 Holm Holm PROPN _ 6 nsubj",
    )
    speaker = found.loc[["Kari Holm", "Jeg", "min", "Holm"]]
    assert speaker.first_of_participant.tolist() == [0] * 4
    assert speaker.quote_turn.tolist() == [0, 1, 1, 0]
    assert speaker.gender.tolist() == ["female", "unknown", "unknown", "female"]


def test_a_predicate_stops_short_of_its_clause_and_a_title_belongs_to_its_name(tmp_path):
    found = table(
        tmp_path,
        "1 piloten pilot NOUN _ 5 nsubj; 2 Holm Holm PROPN _ 1 appos; 3 er være AUX _ 5 cop; "
        "4 en en DET Definite=Ind 5 det; 5 helt helt NOUN _ 0 root; 6 . . PUNCT _ 5 punct",
    )
    assert found.role.to_dict() == {"piloten Holm": "subject", "en helt": "predicate"}
    assert found.surname.tolist() == ["holm", ""]


def test_the_guide_leads_to_an_ablation_table(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/guide/languages.md").read_text("utf-8").replace("\\\n", "")
    page = page.partition("## From a CorefUD file")[2].partition("\n## ")[0]
    Path("data").mkdir()
    Path("data/narc").symlink_to(corpus)
    Path("case.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    try:
        for line in re.findall(r"^corefkit ((?!download).*)$", page, re.MULTILINE):
            done = cli(*shlex.split(line))
            assert done.status == 0, (line, done.err)
    finally:
        FEATURES.pop("same_case", None)
    assert r"without same\_case" in Path("table.tex").read_text()
    assert "∅" in Path("errors.html").read_text("utf-8").replace("\\u2205", "∅")
    scored = cli("eval", corpus, "--model", "models/nb", "--singletons", "drop")
    assert re.search(r"^CoNLL +100", scored.out, re.MULTILINE)  # So training saw the zeros too.


def test_a_pipeline_parses_raw_text_for_a_model_that_was_trained_on_its_parse(
    corpus, dev, model, tmp_path, monkeypatch
):
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example

    train, nlp = corefkit.read(corpus, split="train"), spacy.blank("nb")
    examples = []
    for one in train:
        _, pos, morphs, deps = map(list, zip(*one.grammar, strict=True))
        heads = [word if head < 0 else head for word, head in enumerate(one.governors)]
        deps = [dep.replace("root", "ROOT") for dep in deps]
        parsed = Doc(nlp.vocab, one.words, pos=pos, morphs=morphs, heads=heads, deps=deps)
        examples.append(Example(Doc(nlp.vocab, one.words), parsed))
    small = {"@architectures": "spacy.HashEmbedCNN.v2", "pretrained_vectors": None, "width": 32}
    small |= {"depth": 1, "embed_size": 300, "window_size": 1, "maxout_pieces": 2}
    config = {"model": {"tok2vec": small | {"subword_features": True}}}
    nlp.add_pipe("morphologizer")
    nlp.add_pipe("parser", config=config | {"min_action_freq": 1})
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: examples)
    for at in range(40):
        nlp.update(examples[at % 12 :: 12], sgd=optimizer)
    nlp.to_disk(tmp_path / "pipeline")
    monkeypatch.setenv("COREFKIT_SPACY", str(tmp_path / "pipeline"))
    SoonPlus(language="nb").fit(train, dev=dev).save(tmp_path / "model")
    text = "Kari møtte Ola. hun kjøpte båten fra gården. han kjøpte bilen fra gården."
    result = corefkit.load(tmp_path / "model").predict(text)
    found = {one.name: one.pronouns for one in result.entities}
    assert found == {"Kari": ["hun"], "Ola": ["han"], "gården": []}
    with pytest.warns(corefkit.CorefkitWarning, match="learned from a file's trees"):
        assert corefkit.load(model).predict(text).clusters == result.clusters


def test_check_counts_mentions_by_the_languages_own_detector(cli, corpus):
    report = json.loads(cli("check", corpus, *OPTIONS, "--json").out)["statistics"]["dev"]
    assert 0 < report["mentions_found"] <= report["mentions"]
    as_english = json.loads(cli("check", corpus, "--json").out)
    assert "mentions_found" not in as_english["statistics"]["dev"]


def test_a_document_with_no_mentions_has_no_pairs(tmp_path):
    (tmp_path / "d.conllu").write_text(conllu("d", ["1 - - PUNCT _ 0 root"]), encoding="utf-8")
    assert extract(corefkit.read(tmp_path / "d.conllu"), "universal", **FILE).empty


def test_the_features_of_every_language_can_be_listed(cli):
    listed = cli("features", "universal").out
    assert "hobbs_rank" in listed and "demonym" not in listed
