"""Scoring a response against a key, and how far a score can be trusted."""

from corefkit.evaluation.scoring import Scores, conll_f1, score, score_chains
from corefkit.evaluation.significance import conll_interval, paired_difference

__all__ = ["Scores", "conll_f1", "conll_interval", "paired_difference", "score", "score_chains"]
