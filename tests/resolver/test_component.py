import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin

import corefkit
from corefkit import CorefkitError
from corefkit.resolver.from_spacy import request_of
from corefkit.syntax.pipeline import ensure_pipeline, load_pipeline

TEXT = "Martin sharpened his pencil. His hands were cold."
CHAINS = {"coref_clusters_1": ["Martin", "his", "His"]}


@pytest.fixture(scope="module")
def nlp(soon_model):
    nlp = spacy.load(ensure_pipeline(), exclude=["senter", "lemmatizer", "attribute_ruler"])
    nlp.add_pipe("corefkit", config={"model": str(soon_model)})
    return nlp


def chains_of(doc):
    return {key: [span.text for span in group] for key, group in doc.spans.items()}


def test_spans_hold_the_resolvers_chains(nlp, soon_model):
    doc, result = nlp(TEXT), corefkit.load(soon_model).predict(TEXT)
    assert chains_of(doc) == CHAINS
    assert doc._.resolved_text == result.resolved_text()
    first, second = (pytest.approx(link.probability) for link in result.links)
    expected = {"name": "Martin", "links": [[1, 0, first], [2, 1, second]]}
    assert doc.spans["coref_clusters_1"].attrs == expected


def test_white_space_tokens_shift_nothing(nlp):
    text = "\n\n  Martin\n sharpened  his pencil.\r\n\r\n\tHis hands shook.\n"
    assert chains_of(nlp(text)) == CHAINS
    assert [chains_of(nlp(blank)) for blank in ("", " \n ")] == [{}, {}]


def test_the_pipelines_own_parse_and_tensor_are_used(nlp):
    component = nlp.get_pipe("corefkit")
    doc = nlp(TEXT)
    tokens = request_of(nlp, doc, component.resolver, "auto").tokens
    assert tokens.context.shape == (10, 96)
    np.testing.assert_array_equal(tokens.context, doc.tensor.astype("f2"))
    doc.tensor = -doc.tensor  # As a second tok2vec would leave it.
    again = request_of(nlp, doc, component.resolver, "auto").tokens
    np.testing.assert_array_equal(again.context, tokens.context)
    doc[0].tag_, doc.ents = "UH", []
    assert "Martin" not in sum(chains_of(component(doc)).values(), [])  # noqa: RUF017


def test_a_stored_doc_keeps_its_chains_and_can_be_resolved_again(nlp):
    original = nlp(TEXT)
    stored = DocBin(docs=[original], store_user_data=True).to_bytes()
    (doc,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)
    assert (chains_of(doc), doc._.resolved_text) == (CHAINS, original._.resolved_text)
    component = nlp.get_pipe("corefkit")
    context = request_of(nlp, doc, component.resolver, "auto").tokens.context
    np.testing.assert_allclose(context, original.tensor, atol=0.01)
    doc.spans["coref_clusters_2"], doc.spans["mine"] = [doc[:1]], [doc[:1]]
    assert chains_of(component(doc)) == CHAINS | {"mine": ["Martin"]}


def test_a_saved_pipeline_runs_in_two_processes_with_no_import(nlp, soon_model, tmp_path):
    model = shutil.copytree(soon_model, tmp_path / "model")
    nlp.add_pipe("corefkit", "second", config={"model": str(model), "threshold": 0.3})
    nlp.to_disk(tmp_path / "pipeline")
    nlp.remove_pipe("second")
    shutil.rmtree(model)
    script = (
        "import spacy, sys\n"
        "nlp = spacy.load(sys.argv[1], exclude=['corefkit'])\n"
        "for doc in nlp.pipe([sys.argv[2]] * 4, n_process=2, batch_size=1):\n"
        "    print(doc.spans['coref_clusters_1'], doc._.resolved_text[-25:])\n"
    )
    command = [sys.executable, "-c", script, tmp_path / "pipeline", TEXT]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == "[Martin, his, His] Martin's hands were cold.\n" * 4, done.stderr


def test_what_the_pipeline_lacks_is_named(nlp):
    with nlp.select_pipes(disable=["parser"]), pytest.raises(CorefkitError, match="No parser has"):
        nlp(TEXT)
    blank = spacy.blank("en")
    blank.add_pipe("corefkit", config={"model": "sieve"})
    with pytest.raises(CorefkitError, match="No tagger and no parser and no ner"):
        blank(TEXT)


def test_a_pipeline_with_other_vectors_gets_a_second_parse(nlp, soon_model):
    other = spacy.blank("en")
    other.vocab.set_vector("pencil", np.ones(50, "f4"))
    other.add_pipe("corefkit", config={"model": str(soon_model)})
    doc, expected = other(load_pipeline()(TEXT)), nlp(TEXT)
    assert chains_of(doc) == CHAINS
    assert doc.spans["coref_clusters_1"].attrs == expected.spans["coref_clusters_1"].attrs


def test_merged_tokens_may_come_before_it(soon_model):
    nlp = spacy.load(ensure_pipeline(), exclude=["senter", "lemmatizer"])
    nlp.add_pipe("merge_entities")
    nlp.add_pipe("corefkit", config={"model": str(soon_model)})
    text = "Martin Lindt sharpened his pencil in New York. He was cold."
    for _ in range(2):  # Merging adds to the vectors, so the second text meets other ones.
        doc = nlp(text)
        assert doc[0].text == "Martin Lindt"
        assert chains_of(doc) == {"coref_clusters_1": ["Martin Lindt", "his", "He"]}
    nlp.add_pipe("merge_noun_chunks", before="corefkit")
    doc = nlp(text)
    assert chains_of(doc) == {"coref_clusters_1": ["Martin Lindt", "He"]}
    assert "Martin Lindt's pencil" in doc._.resolved_text


def test_markup_is_left_alone(nlp):
    doc = nlp("# Notes\n**Martin** sharpened his pencil.\n\n```\nhe = his\n```")
    assert chains_of(doc) == {"coref_clusters_1": ["Martin", "his"]}
    assert doc._.resolved_text == doc.text.replace("his pencil", "Martin's pencil")


def test_a_pipelines_bytes_hold_the_model(nlp):
    other = spacy.blank("en")
    other.add_pipe("corefkit", config={"model": "no such model"})
    other.from_bytes(nlp.to_bytes(exclude=["vocab", "tokenizer", *nlp.pipe_names[:-1]]))
    assert other.get_pipe("corefkit").system.name == "soon"
    assert chains_of(other(load_pipeline()(TEXT))) == CHAINS


def test_the_edits_take_the_options_of_a_result(soon_model):
    nlp = spacy.blank("en", vocab=load_pipeline().vocab)
    options = {"model": str(soon_model), "names": "short", "quotations": False, "edit_threshold": 0}
    component = nlp.add_pipe("corefkit", config=options)
    text = 'Martin Lindt lost his key. "He is sad," we said.'
    doc = component(load_pipeline()(text))
    result = corefkit.load(soon_model).predict(text)
    expected = result.resolved_text(names="short", quotations=False, threshold=0)
    assert doc._.resolved_text == expected != result.resolved_text(threshold=0)
    assert [edit[:2] for edit in doc._.edits] == [(18, 21)]
    with pytest.raises(CorefkitError, match="Cannot replace 'verbs'"):
        nlp.add_pipe("corefkit", "wrong", config={"replace": ["verbs"]})


def test_runs_of_white_space_are_no_words(nlp):
    doc = nlp(text := "  Nora\n fixed   her bike.\n\nIt  was old.")
    resolver = nlp.get_pipe("corefkit").resolver
    tokens = request_of(nlp, doc, resolver, "auto").tokens
    assert (
        tokens.heads == request_of(nlp, nlp(" ".join(text.split())), resolver, "auto").tokens.heads
    )
    assert doc._.resolved_text == resolver.predict(text).resolved_text()


def test_one_call_may_have_its_own_settings(nlp):
    assert chains_of(nlp(TEXT, component_cfg={"corefkit": {"threshold": 1}})) == {}
    (doc,) = nlp.pipe([TEXT], component_cfg={"corefkit": {"edit_threshold": 1}})
    assert (chains_of(doc), doc._.resolved_text) == (CHAINS, TEXT)
    assert nlp(TEXT)._.resolved_text != TEXT
    with pytest.raises(CorefkitError, match="not 'model'"):
        nlp(TEXT, component_cfg={"corefkit": {"model": "sieve"}})


def test_a_saved_pipeline_keeps_its_model_unless_another_is_named(soon_model, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("corefkit", config={"model": str(shutil.copytree(soon_model, tmp_path / "m"))})
    nlp.to_disk(folder := tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "m")
    by_hand = spacy.blank("en")
    by_hand.add_pipe("corefkit")
    other = spacy.load(folder, config={"components.corefkit.model": "sieve"})
    loaded = (spacy.load(folder), by_hand.from_disk(folder), other)
    assert [one.get_pipe("corefkit").system.name for one in loaded] == ["soon", "soon", "sieve"]
