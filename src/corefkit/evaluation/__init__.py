"""Running systems to measure them: scores, ablations, comparisons and error analysis."""

from corefkit.evaluation.comparison import ablate, compare, learning_curve
from corefkit.evaluation.error_analysis import evaluate, find_errors
from corefkit.evaluation.folds import cross_validate, grid_search
from corefkit.evaluation.responses import score
from corefkit.scoring.scores import Scores, conll_f1, score_chains
from corefkit.scoring.significance import Runs, conll_interval, paired_difference

__all__ = [
    "Runs",
    "Scores",
    "ablate",
    "compare",
    "conll_f1",
    "conll_interval",
    "cross_validate",
    "evaluate",
    "find_errors",
    "grid_search",
    "learning_curve",
    "paired_difference",
    "score",
    "score_chains",
]
