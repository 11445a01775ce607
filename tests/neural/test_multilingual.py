"""`word-ranker`: any language and any script, with no parser."""

import json
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import spacy

pytest.importorskip("torch", reason="needs the neural extra")

from safetensors.numpy import load

import corefkit
from corefkit import CorefkitError, Document, Resolver
from corefkit.document import EmptyNode, Grammar
from corefkit.encoder.pieces import GAP
from corefkit.evaluation import score
from corefkit.formats import write
from corefkit.neural.words.multilingual import Multilingual
from corefkit.neural.words.scores import WordScores
from corefkit.systems import adapt, open_model

GERMAN = (
    "[Prof. Anna Berg]0 leitet [die kleine Firma]1 in [Köln]2. [Sie]0 hat [die Firma]1 vor vielen "
    "Jahren gegründet, und [sie]0 ist sehr stolz darauf."
)
TEXTS = {
    GERMAN: ["Prof. Anna Berg", "die kleine Firma"],
    "[Marie]0 a vu [l'usine]1, et [elle]0 [l']1a achetée pour son frère.": ["Marie", "l'usine"],
    "😀[王明]0买了一本书。\u200b[他]0很喜欢这本书。": ["王明"],
    "ذهب [أحمد]0 إلى السوق، و [هو]0 سعيد جدا بذلك.": ["أحمد"],
    "[민수는]0 어제 책을 샀다.\r\n[그는]0 그것을 읽었다.": ["민수는"],
}


@pytest.fixture
def system(trained):
    return trained("word-ranker")


@pytest.fixture
def told(system, monkeypatch):
    """Has the network find the marked mentions. Gives the text, with each chain's characters."""

    def tell(marked):
        text, chains = "", {}
        for before, mention, chain in re.findall(r"([^[]*)(?:\[(.*?)\](\d))?", marked, re.DOTALL):
            text += before + mention
            if chain:
                chains.setdefault(chain, []).append((len(text) - len(mention), len(text)))
        starts = [start for start, _ in resolver.request(text).document.offsets]
        script(monkeypatch, [np.searchsorted(starts, chain) for chain in chains.values()])
        return resolver, text, [chain for chain in chains.values() if len(chain) > 1]

    resolver = Resolver(system)
    return tell


def script(monkeypatch, chains):
    """A mention's anchor is its last word. The list that is returned gets the texts read."""

    def word_scores(self, texts, schemes):
        read.extend(texts)
        scores = WordScores.blank(len(texts[0].words))
        for chain in chains:
            for (start, end), (_, last) in zip(chain, [chain[0], *chain], strict=False):
                scores.mention[end - 1], scores.extents[end - 1, 0, 0] = 5, end - 1 - start
                scores.back[end - 1, 0], scores.links[end - 1, 0] = end - last, 3
        return [scores]

    read = []
    monkeypatch.setattr(Multilingual, "word_scores", word_scores)
    return read


@pytest.mark.parametrize("marked", TEXTS, ids=["de", "fr", "zh", "ar", "ko"])
def test_any_script_keeps_its_offsets_has_names_and_is_not_rewritten(told, marked):
    resolver, text, chains = told(marked)
    result = resolver.predict(text)
    record = json.loads(result.to_json())
    assert [list(map(tuple, one["mentions"])) for one in record["entities"]] == chains
    assert result.names == TEXTS[marked]
    assert TEXTS[marked][0] in result.explanations()[0].plain.verdict
    assert result.to_html().count('class="mention ') == sum(map(len, chains))
    assert pickle.loads(pickle.dumps(result)) == result
    assert record["resolved"] is None
    with pytest.raises(CorefkitError, match="English only"):
        result.resolved_text()


def test_an_entity_has_what_its_spelling_shows_and_no_more(told):
    resolver, text, _ = told(GERMAN)
    result = resolver.predict(text)
    person, firm = result.entities
    assert (person.pronouns, person.kind, firm.aliases) == (["sie"], None, ["die Firma"])
    assert [result.words[at] for at in result.document.sentence_starts] == ["Prof", "Sie"]
    assert resolver.predict(text, singletons=True).names[2:] == ["Köln"]
    known = resolver.predict(text, entities={"Berg GmbH": ["die kleine Firma"]})
    assert known.names[1] == "Berg GmbH"


@pytest.mark.parametrize(
    ("marked", "names"),
    [
        ("[Le pêcheur]0 la regardait et lui a dit : [Donne]0-moi la main.", ["Le pêcheur"]),
        ("Hier soir [la ministre Claire Dubois]0 a dit qu'[elle]0 viendrait.", ["Claire Dubois"]),
        ("Nous avons lu [son\r\nbudget]0, et [il]0 est beaucoup trop cher.", ["son budget"]),
        ("زار [القاهرة]0 يوم الاثنين وقال إن [Google]0 مدينة جميلة جدا.", ["القاهرة"]),
    ],
)
def test_an_entity_is_named_by_its_own_name_on_one_line(told, marked, names):
    resolver, text, _ = told(marked)
    assert resolver.predict(text).names == names


def test_a_name_inside_a_mention_is_not_its_name(system, monkeypatch):
    def word_scores(self, texts, schemes):
        scores = WordScores.blank(len(texts[0].words))
        scores.mention[[3, 5, 8]], scores.extents[3, :, 0] = 5, (1, 2)
        scores.back[8, 0], scores.links[8, 0] = 5, 3
        return [scores]

    monkeypatch.setattr(Multilingual, "word_scores", word_scores)
    text = "Wir bauen eine Fabrik in Leipzig, und sie ist sehr groß."
    assert Resolver(system).predict(text).names == ["eine Fabrik in Leipzig"]


def test_a_mention_that_is_found_whole_and_in_part_is_one(system, monkeypatch):
    script(monkeypatch, [[(0, 2), (0, 1), (4, 5)]])
    document = Document("d", ["Ana", "Ruiz", "llegó", "y", "ella", "cantó"], [0])
    assert system.predict([document])[0].chains == [[(0, 2), (4, 5)]]


def test_given_mentions_stay_though_one_is_part_of_another(system, monkeypatch):
    script(monkeypatch, [spans := [(0, 2), (0, 1), (4, 5)]])
    result = Resolver(system).predict("Ana Ruiz llegó y ella cantó", mentions=spans)
    assert sorted((one.start, one.end) for one in result.clusters[0]) == sorted(spans)


def test_a_mention_of_raw_text_ends_with_its_sentence(system, monkeypatch):
    script(monkeypatch, [[(0, 1), (1, 6)]])
    result = Resolver(system).predict("Ana llegó. Dr. Ruiz cantó.")
    assert [one.text for one in result.clusters[0]] == ["Ana", "Dr. Ruiz"]


def test_a_pronoun_after_a_hyphen_is_a_word_and_so_is_a_whole_emoji(trained):
    words = Resolver(trained("word-ranker")).predict("Où va-t-il? Aix-la-Chapelle 👍🏽 👩‍👧").words
    assert words == ["Où", "va", "-t", "-il", "?", "Aix-la-Chapelle", "👍🏽", "👩‍👧"]


@pytest.mark.parametrize(
    ("text", "name"),
    [("李华是老师。王明喜欢李华。", "李华"), ("민수는 왔다. 나는 민수를 봤다.", "민수")],
)
def test_a_known_name_is_found_where_words_have_no_edges(told, text, name):
    resolver, text, _ = told(text)
    (entity,) = resolver.predict(text, entities={"Known": [name]}).entities
    assert entity.name == "Known"
    assert [name in one.text for one in entity.mentions] == [True, True]


def test_a_row_that_cannot_be_rewritten_is_named(trained, cli, tmp_path):
    trained("word-ranker").save(tmp_path / "model")
    (rows := tmp_path / "rows.csv").write_text("text\nAnna verkaufte das Boot ihrer Mutter.\n")
    done = cli("predict", rows, "--model", tmp_path / "model", "--out", tmp_path / "new.csv")
    assert (done.status, (tmp_path / "new.csv").exists()) == (2, False)
    assert "rows.csv:2" in done.err


def test_english_is_rewritten_and_so_is_an_empty_text(told):
    resolver, text, _ = told("[Maria Lopez]0 sold the old boat because [she]0 didn't need it.")
    assert "because Maria Lopez didn't" in resolver.predict(text).resolved_text(0)
    assert "n't" in resolver.predict(text).words
    assert told("")[0].predict("").resolved_text() == ""


def test_a_mention_keeps_within_a_sentence_that_is_given(system, monkeypatch):
    script(monkeypatch, [[(0, 1), (1, 4)]])
    document = Document("d", ["Ana", "llegó", ".", "Ella", "cantó"], [0, 3])
    assert system.predict([document])[0].chains == [[(0, 1), (3, 4)]]


def test_a_files_zero_pronouns_are_read_as_gaps_and_linked(system, monkeypatch):
    zero = EmptyNode((3, -1), frozenset([((3, 0), "nsubj")]), Grammar(pos="PRON"))
    words = ["Ana", "llegó", ".", "Cantó", "su", "canción"]
    key = Document("d", words, [0, 3], governors=[1, -1, 1, -1, 5, 3], empty_nodes=[zero])
    key = key.with_chains([[(0, 1), (3, 3), (4, 5)]])
    read = script(monkeypatch, [[(0, 1), (3, 4), (5, 6)]])
    assert score([key], system.predict([key]), match="head").conll == 100
    assert read[0].words == [*words[:3], GAP, *words[3:]]


def test_head_match_is_warned_of_where_only_the_english_parser_could_give_heads():
    words = ["die", "Firma", "hat", "ihren", "größten", "Kunden", "an", "andere", "verloren"]
    key = Document("d", words, [0], [[(0, 2), (3, 4)]])
    with pytest.warns(corefkit.CorefkitWarning, match="--match exact"):
        score([key], [key], match="head")


def test_a_blank_spacy_pipeline_gets_the_chains(told, tmp_path):
    resolver, text, _ = told(GERMAN)
    resolver.system.save(tmp_path / "model")
    nlp = spacy.blank("de")
    nlp.add_pipe("corefkit", config={"model": str(tmp_path / "model")})
    doc = nlp(text)
    assert [one.text for one in doc.spans["coref_clusters_1"]][1:] == ["Sie", "sie"]


def test_it_needs_neither_pytorch_nor_a_spacy_model(trained, tmp_path):
    trained("word-ranker").save(tmp_path / "model")
    (tmp_path / "torch.py").write_text("raise ImportError")
    (tmp_path / "a.txt").write_text(text := "王明买了一本书。他很喜欢这本书。", encoding="utf-8")
    command = [sys.executable, "-m", "corefkit", "predict", "a.txt", "--model", "model"]
    setting = os.environ | {"COREFKIT_SPACY": "no_such_pipeline"}
    done = subprocess.run(
        [*command, "--to", "entities"], cwd=tmp_path, env=setting, capture_output=True, check=False
    )
    assert done.stderr == b""
    assert json.loads(done.stdout)["text"] == text


@pytest.mark.filterwarnings("ignore:Adapting lowered")
@pytest.mark.parametrize("trend", [1, -1], ids=["helps", "harms"])
def test_it_goes_on_learning_from_a_users_corpus_if_that_helps(
    trained, cli, tmp_path, monkeypatch, trend
):
    base = trained("word-ranker")
    base.save(tmp_path / "base")
    write(corefkit.read("sample", split="dev"), tmp_path / "mine.conll")
    scores = iter([0, trend])
    monkeypatch.setattr("corefkit.systems.ranking.adaptation._f1", lambda *_: next(scores))
    options = ["--from", tmp_path / "base", "--out", tmp_path / "new", "--language", "de"]
    assert cli("train", tmp_path / "mine.conll", *options).status == 0
    old, new = (load(one.weights_)["pair.weight"] for one in (base, open_model(tmp_path / "new")))
    assert np.array_equal(old, new) == (trend < 0)
    assert np.corrcoef(old.ravel(), new.ravel())[0, 1] > 0.9


def test_each_corpus_has_its_conventions_and_singletons(trained, monkeypatch):
    plain, marked, dev = corefkit.read("sample", split="dev")
    lone = [[(at, at + 1)] for at in range(40) if (at, at + 1) not in marked.mention_spans]
    train = [replace(plain, corpus="a"), replace(marked, chains=marked.chains + lone, corpus="b")]
    monkeypatch.setattr("corefkit.systems.ranking.adaptation._f1", lambda *_: 0)
    system = adapt(trained("word-ranker"), train, [dev], epochs=1)
    script(monkeypatch, [[(0, 1)]])
    for conventions, count in {None: 0, "a": 0, "b": 1}.items():
        assert len(corefkit.load(system, conventions=conventions).predict("Ada").clusters) == count
    with pytest.raises(CorefkitError, match="one of neutral, a, b"):
        corefkit.load(system, conventions="c")
