"""Short texts are resolved many at once, and each gets the result that it gets alone."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import corefkit
from corefkit.features.registry import choose
from corefkit.learners.boosted import Boosted
from corefkit.resolver.request import make_request
from corefkit.syntax.joined import JoinedTokens
from corefkit.systems.ranking.batch import JoinedMentions, has_pairs
from corefkit.systems.ranking.mentions.boundaries import Edges
from corefkit.systems.ranking.mentions.heads import Heads, head_features
from corefkit.systems.ranking.system import Ranker

DATA = Path(__file__).parents[1] / "data"
# Neighbours share names, speakers and nouns, so that anything which leaks between them shows.
TEXTS = [
    "Clara Martin sold her boat. Martin was glad that the boat had gone",
    "Martin sold his boat, and the boat sank. It was old.",
    '"I know you," said Martin. "Do you?" asked Clara. "I do," he said.',
    '"I have it," she said. "You do not."',
    "Ada: I sold the boat.\nBo: You did? I liked it.\nAda: I know.",
    "Bo: I have it.\nAda: You do not.",
    "",
    "It",
    "Boats\n\nWhat is a boat? It floats.\n\nThe boat has a hull, and its hull is wood.",
    'Acme Ltd (the "Supplier") has 3 boats. The Supplier sells them in',
    "Washington and the Supplier met. They agreed.",
    *(case["text"] for case in json.loads((DATA / "text/everyday.json").read_bytes())[::4]),
]


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


@pytest.fixture(scope="module")
def analysed(resolver):
    documents = corefkit.read("sample", split="dev")[:2]
    return list(resolver.analyse([make_request(text) for text in [*TEXTS, *documents] if text]))


def assert_joined(together, apart):
    for name, values in together.items():
        expected = np.concatenate([np.asarray(one[name]) for one in apart])
        np.testing.assert_array_equal(np.asarray(values), expected, err_msg=name)


def test_a_result_does_not_depend_on_its_batch(resolver):
    own = {3: {"threshold": 0.9}, 9: {"entities": {"Acme": ["Supplier"]}}, 12: {"genre": "news"}}
    items = [{"text": text, "name": "text"} | own.get(at, {}) for at, text in enumerate(TEXTS)]
    alone = [resolver.predict(**item) for item in items]
    assert sum(len(result.edits()) for result in alone) > len(TEXTS) / 2
    assert list(resolver.pipe(items)) == alone
    assert list(resolver.pipe(items[::-1])) == alone[::-1]


def test_a_batch_explains_its_links_as_a_text_alone_does(resolver):
    requests = [make_request(text) for text in TEXTS[:6]]
    together = [one.result().html_section() for one in resolver.resolve(requests)]
    assert together == [resolver.answer(one).html_section() for one in requests]


def test_the_mention_finders_features_keep_within_their_text(analysed):
    def features(tokens):
        heads = Heads.of(tokens)
        return head_features(heads), Edges(heads).features()

    apart = zip(*map(features, analysed), strict=True)
    for together, own in zip(features(JoinedTokens.of(analysed)), apart, strict=True):
        assert_joined(together, own)


def test_the_features_of_pairs_and_clusters_keep_within_their_text(resolver, analysed):
    features = [one for one in choose("entity layout") if one.group != "cluster"]
    pipeline = replace(resolver.system.pipeline, features=features)

    def tables():
        return [pipeline.linker.complete(pipeline.finder.find(tokens)) for tokens in analysed]

    joined = JoinedMentions(JoinedTokens.of(analysed), tables())
    together, *apart = (
        pipeline.score(pipeline.candidates(table))
        for table in (joined, *filter(has_pairs, tables()))
    )
    assert_joined(together.columns, [one.columns for one in apart])
    assert_joined(together.merges.columns, [one.merges.columns for one in apart])


@pytest.mark.parametrize("through", ["pipe", "rows.csv", "rows.jsonl"])
def test_each_model_is_called_once_a_batch(resolver, through, monkeypatch, tmp_path):
    calls, raw = [], Boosted.raw
    monkeypatch.setattr(Boosted, "raw", lambda *a, **k: calls.append(1) or raw(*a, **k))
    resolver.predict(TEXTS[0])
    for_one, rows = len(calls), [f"Ada sold her {number} boats." for number in range(20)]
    (tmp_path / "rows.csv").write_text("\n".join(["text", *rows]))
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"text": row}) for row in rows))
    if through == "pipe":
        list(resolver.pipe(rows))
    else:
        corefkit.predict_files(resolver, tmp_path / through, tmp_path / "out.jsonl")
    assert len(calls) == 2 * for_one


def test_a_users_feature_and_subclass_get_one_document_at_a_time(trained):
    seen = []

    def words_in_document(pairs):
        seen.append(pairs.document.words)
        return np.zeros(len(pairs))

    @dataclass(eq=False, repr=False)
    class Watched(Ranker):
        def resolve(self, tokens):
            seen.append(tokens.words)
            return super().resolve(tokens)

    ranker = trained("ranker")
    with_feature, subclass = Ranker(), Watched()
    for system in (with_feature, subclass):
        vars(system).update(vars(ranker))
    with_feature.features = [*ranker.features, words_in_document]
    with_feature.pipeline_ = replace(ranker.pipeline, features=choose(with_feature.features))
    for system in (with_feature, subclass):
        seen.clear()
        results = list(corefkit.Resolver(system).pipe(TEXTS[:3]))
        assert seen == [result.words for result in results]
