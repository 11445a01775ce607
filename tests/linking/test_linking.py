"""Linking rules, chains and the softmax over candidates, against plain restatements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corefkit.learners.ranking import Groups, Ranking
from corefkit.linking.resolution import choose_links
from corefkit.mentions.arcs import chains_of

pairs = st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda pair: pair[0] < pair[1])
scored_pairs = st.dictionaries(pairs, st.sampled_from([0.1, 0.3, 0.5, 0.7, 0.9]), min_size=1)


def chosen(scored, linking):
    listed = list(scored)
    i, j = np.array(listed).T
    return {listed[at] for at in choose_links(i, j, np.array([*scored.values()]), 0.5, linking)}


@given(scored_pairs)
def test_each_linking_rule(scored):
    accepted = {pair for pair, score in scored.items() if score >= 0.5}
    of_anaphor = [[pair for pair in accepted if pair[1] == j] for j in {j for _, j in accepted}]
    assert chosen(scored, "merge-all") == accepted
    assert chosen(scored, "closest-first") == {max(options) for options in of_anaphor}
    best = {max(options, key=lambda pair: (scored[pair], pair)) for options in of_anaphor}
    assert chosen(scored, "best-first") == best


@given(st.lists(pairs))
def test_chains_are_the_transitive_closure(links):
    groups = []
    for link in links:
        joined = set(link).union(*(group for group in groups if group & set(link)))
        groups = [group for group in groups if not group & joined] + [joined]
    spans = [(row, row + 1) for row in range(12)]
    assert chains_of(spans, links) == sorted([spans[row] for row in sorted(g)] for g in groups)


def test_the_softmax_leaves_room_for_a_new_entity():
    groups, scores = Groups(np.array([4, 4, 9])), np.log([1.0, 2.0, 3.0])
    assert groups.softmax(scores) == pytest.approx([1 / 4, 2 / 4, 3 / 4])
    assert groups.best(scores).tolist() == [1, 2]
    assert groups.rank(scores).tolist() == [1, 0, 0]


def test_a_ranking_learns_the_right_option_and_when_there_is_none():
    values = np.random.default_rng(0).integers(0, 6, 1200)
    model = Ranking(rounds=40).fit_choices({"value": values}, np.arange(1200) // 3, values == 5)
    scores = model.scores({"value": np.arange(6)})
    assert scores[5] > 1 and (scores[:5] < -1).all()


def test_quick_scores_take_every_tree_once_unless_an_option_is_hopeless():
    chance = np.random.default_rng(0)
    table, keys = {"value": chance.random(300)}, np.arange(300) // 3
    model = Ranking(rounds=130).fit_choices(table, keys, chance.random(300) < table["value"] / 2)
    assert model.booster.num_trees() == 130
    assert model.quick_scores(table, keys, 0, 1) == pytest.approx(model.scores(table))
    first_fifth = model.raw(model.encoding.coded(table), trees=26)
    assert model.quick_scores(table, keys, 1, 1) == pytest.approx(first_fifth - 1)
