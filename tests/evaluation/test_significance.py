import random
from dataclasses import replace

import numpy as np
import pytest

from corefkit import CorefkitError, CorefkitWarning
from corefkit.evaluation import conll_interval, paired_difference, score_chains

KEY = [[(word, word + 1) for word in range(start, start + 6)] for start in range(0, 30, 6)]


def system(recall, seed, documents=30, singletons="keep"):
    """The scores of a system that finds each mention with this probability."""
    rng = random.Random(seed)
    responses = [
        [[span for span in chain if rng.random() < recall] for chain in KEY]
        for _ in range(documents)
    ]
    return score_chains([KEY] * documents, responses, singletons)


def test_the_interval_equals_that_of_resampling_one_draw_at_a_time():
    scores, rng = system(0.6, 1), np.random.default_rng(5)
    draws = [scores.subset(rng.integers(30, size=30)).conll for _ in range(2000)]
    interval = conll_interval(scores, confidence=0.9)
    assert interval.value == scores.conll
    assert [interval.low, interval.high] == pytest.approx(np.percentile(draws, [5, 95]), abs=0.3)


def test_the_seed_decides_the_draws():
    scores = system(0.6, 1)
    assert conll_interval(scores) == conll_interval(scores) != conll_interval(scores, seed=1)


def test_a_clear_gain_is_significant_in_either_order():
    better, worse = system(0.8, 1), system(0.6, 2)
    gain, loss = paired_difference(better, worse), paired_difference(worse, better)
    assert 0 < gain.low < gain.value == better.conll - worse.conll < gain.high
    assert 0 < gain.p_value == loss.p_value < 0.001
    assert (loss.low, loss.high) == pytest.approx((-gain.high, -gain.low))


def test_a_system_does_not_differ_from_itself_in_any_order_of_documents():
    scores = system(0.6, 1)
    difference = paired_difference(scores, scores.subset(range(29, -1, -1)))
    assert (difference.low, difference.high) == pytest.approx((0, 0))
    assert difference.p_value == 1


def test_equally_good_systems_are_seldom_told_apart():
    pool, rng = system(0.6, 1, documents=300), np.random.default_rng(0)
    template = pool.subset(range(30))

    def run():
        return replace(template, counts=rng.choice(pool.counts, 30))

    p_values = [paired_difference(run(), run(), samples=300).p_value for _ in range(400)]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.1
    assert 0.4 < np.median(p_values) < 0.6


@pytest.mark.parametrize("settings", [{"documents": 29}, {"singletons": "drop"}])
def test_scores_of_different_tests_are_not_compared(settings):
    with pytest.raises(CorefkitError, match="same documents"):
        paired_difference(system(0.6, 1), system(0.6, 1, **settings))


def test_one_document_proves_nothing():
    with pytest.warns(CorefkitWarning, match="One document"):
        assert paired_difference(system(0.9, 1, 1), system(0.2, 1, 1)).p_value == 1


@pytest.mark.parametrize("settings", [{"confidence": 95}, {"samples": 0}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(CorefkitError):
        conll_interval(system(0.6, 1), **settings)
