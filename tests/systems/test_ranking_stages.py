"""Each stage of the ranking pipeline, by itself."""

from dataclasses import replace

import numpy as np
import pytest
from released import MODELS
from scipy.special import expit, logit

import corefkit
from corefkit import CorefkitError
from corefkit.learners.folds import out_of_fold
from corefkit.linking.candidates import Candidates
from corefkit.linking.linkers import BestFirst
from corefkit.mentions.gold import chain_numbers
from corefkit.syntax import codes
from corefkit.systems import make_system, open_model
from corefkit.systems.ranking.mentions import word_models
from corefkit.systems.ranking.mentions.boundaries import Edges
from corefkit.systems.ranking.mentions.finder import MentionFinder
from corefkit.systems.ranking.mentions.heads import Heads
from corefkit.systems.ranking.parts import pairs_of
from corefkit.systems.ranking.scorers import ClusterScorer, PooledScores, first_pass
from corefkit.systems.ranking.shortlist import Shortlist, gather


@pytest.fixture(scope="module")
def document():
    return corefkit.read("sample", split="dev")[1]


@pytest.fixture
def system():
    return open_model(MODELS / "v1-entity")


@pytest.fixture
def tokens(system, document):
    return system.analyse([document])[0]


def scored(mentions, *pairs):
    """Candidates from (anaphor, antecedent, probability against a new entity)."""
    j, i, probabilities = map(np.array, zip(*pairs, strict=True))
    return Candidates(mentions.spans, i, j, {}, logit(probabilities), mentions)


def rows(links):
    return [(link.anaphor, link.antecedent) for link in links]


def test_a_coordination_has_a_head_beside_those_of_its_conjuncts(table_of):
    tokens = table_of("Anna and Tom sold the boat.").tokens
    heads = Heads.of(tokens)
    spans = [tokens.text(*span) for span in Edges(heads).by_rule.tolist()]
    assert spans == ["Anna", "Anna and Tom", "Tom", "sold", "the boat"]


def test_boundaries_never_cross_whatever_their_scores(tokens):
    edges = Edges(Heads.of(tokens))
    found = edges.choose(np.random.default_rng(0).normal(size=len(edges.key)))
    assert all(start <= head < end for start, end, head in found)
    assert not [(a, b) for a in found for b in found if a.start < b.start < a.end < b.end]


def test_the_finder_finds_most_gold_mentions_and_few_others(system, tokens, document):
    found, gold = set(system.pipeline.finder.find(tokens).spans), set(document.mention_spans)
    assert len(found & gold) > 0.85 * len(gold)
    assert len(found) < 2 * len(gold)


def test_far_candidates_are_gathered_by_name_and_near_ones_by_place(table_of):
    mentions = table_of("Nora Vell left. " + "A dog barked. " * 30 + "Vell came back.")
    (pairs,) = gather(mentions, mentions.position == 31, nearest=4)
    assert {0, 29, 30} <= set(pairs.i.row.tolist())
    assert len(pairs) < 10


def test_the_shortlist_is_short_and_keeps_an_antecedent(system, tokens, document):
    mentions = system.pipeline.finder.find(tokens)
    candidates = system.pipeline.labelled((mentions, document))
    assert np.bincount(candidates.anaphors).max() <= 10
    chains = chain_numbers(mentions, document.chains)
    anaphors = (chains >= 0).sum() - len(set(chains[chains >= 0]))
    assert len(set(candidates.anaphors[candidates.labels])) > 0.85 * anaphors


def test_the_ranker_scores_coreferent_pairs_higher(system, tokens, document):
    pipeline = system.pipeline
    candidates = pipeline.labelled((pipeline.finder.find(tokens), document))
    probabilities = expit(pipeline.scorers[0].score(candidates).scores)
    assert probabilities[candidates.labels].mean() > 3 * probabilities[~candidates.labels].mean()


def test_the_first_pass_never_makes_a_cluster_both_he_and_she(table_of):
    mentions = table_of("The doctor came. She sat. He stood.")
    clustered = first_pass(scored(mentions, (1, 0, 0.9), (2, 0, 0.9)), sure=0.42, clear_gender=4)
    assert rows(clustered.sure_links) == [(1, 0)]
    assert clustered.mentions.cluster.tolist() == [0, 0, 2]


def test_scores_are_pooled_over_the_links_between_two_clusters(table_of):
    mentions = table_of("Anna came. She sat. She stood.").with_columns(cluster=np.array([0, 0, 2]))
    # With "new entity" at 1, the last mention's odds are 1:1:2.
    candidates = scored(mentions, (1, 0, 0.9), (2, 1, 1 / 2), (2, 0, 2 / 3))
    pooled = PooledScores(candidates)
    assert pooled.best_links(0.7).tolist() == [2]
    assert pooled.best_links(0.8).tolist() == []
    columns = pooled.columns(pairs_of(candidates), candidates.scores)
    assert columns["ranker_total"] == pytest.approx([0, 3 / 4, 3 / 4])


def test_best_first_takes_each_mentions_best_candidate_above_the_threshold(table_of):
    mentions = table_of("Anna met Eve. She sat. It rained.")
    candidates = scored(mentions, (2, 1, 0.6), (2, 0, 0.8), (3, 2, 0.2))
    assert rows(BestFirst().link(candidates, 0.3)) == [(2, 0)]


def test_best_first_merges_a_cluster_with_one_earlier_cluster_only(table_of):
    mentions = table_of("Anna met Eve. She sat. She stood.")
    clustered = first_pass(scored(mentions, (3, 2, 0.9)), sure=0.42, clear_gender=4)
    merges = scored(clustered.mentions, (2, 1, 0.6), (3, 0, 0.8))
    assert rows(BestFirst().link(replace(clustered, merges=merges), 0.3)) == [(3, 0), (3, 2)]


def test_out_of_fold_predictions_come_from_models_that_never_saw_the_item():
    seen = out_of_fold(range(7), {*range(7)}, set, lambda model, item: (item, item in model))
    assert seen == [(item, False) for item in range(7)]


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_keeps_its_constants_when_the_defaults_change(
    saved_again, system, document, monkeypatch, tmp_path
):
    def links(system):
        return next(system.resolutions([document])).links

    expected = links(system)
    system.save(tmp_path / "model")
    monkeypatch.setattr(ClusterScorer, "rankers_share", 0.9)
    monkeypatch.setattr(ClusterScorer, "sure", 0.9)
    monkeypatch.setattr(MentionFinder, "least_score", 0.5)
    monkeypatch.setattr(Shortlist, "kept", 1)
    reordered = (*codes.TAGS[:2], *reversed(codes.TAGS[2:]))
    monkeypatch.setitem(word_models.VOCABULARIES, "tags", reordered)
    for module in (
        "syntax.codes",
        *(f"systems.ranking.mentions.{m}" for m in ("heads", "boundaries")),
    ):
        monkeypatch.setattr(f"corefkit.{module}.TAGS", reordered)
    for module in ("attributes", "discourse", "wording", "clusters"):
        monkeypatch.setattr(f"corefkit.features.{module}.TAGS", reordered, raising=False)
    assert (
        links(open_model(tmp_path / "model" if saved_again else MODELS / "v1-entity")) == expected
    )


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("default", "threshold=7"),
        ("default", "linker=quick"),
        ("sieve", "predicates=2"),
        ("clustering", "radius=0"),
    ],
)
def test_a_setting_out_of_range_is_refused_before_any_work(cli, name, setting):
    outcome = cli("eval", "sample", "--model", name, "--set", setting)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"{setting.partition('=')[0]} must be" in outcome.err


def test_a_seed_too_large_for_the_learners_is_refused():
    with pytest.raises(CorefkitError, match="seed must be a whole number"):
        make_system("soon", seed=2**40)
