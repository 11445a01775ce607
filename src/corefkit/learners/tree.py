"""A decision tree, kept as plain arrays so that it outlives scikit-learn's own classes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corefkit.learners.base import Attributions, Learner
from corefkit.learners.columns import Columns

_LEAF = -1
_MOST_LEAVES = 100


@dataclass(frozen=True)
class Branch:
    """A tree as people read it: a feature with a branch for each answer, or else a leaf."""

    corefer: bool
    share: float
    """Of the training pairs that came here, the share that corefer."""
    pairs: float
    """How many came here. It is 0 in a model that was stored without its counts."""
    feature: str = ""
    answers: dict[str, "Branch"] = field(default_factory=dict)
    """The two branches, each under its condition, such as `= yes` or `> 2`."""

    @property
    def verdict(self) -> str:
        counts = f"{self.share * self.pairs:,.0f} of {self.pairs:,.0f}"
        support = counts if self.pairs else f"{self.share:.0%}"
        return f"{'link' if self.corefer else 'no link'} ({support})"

    def lines(self, depth: int = 0) -> Iterator[str]:
        if not self.answers:
            yield f"any pair: {self.verdict}"
        for answer, branch in self.answers.items():
            line = f"{'|  ' * depth}{self.feature} {answer}:"
            yield line if branch.answers else f"{line} {branch.verdict}"
            yield from branch.lines(depth + 1) if branch.answers else ()

    def decides_as(self, other: "Branch") -> bool:
        if (self.feature, *self.answers) != (other.feature, *other.answers):
            return False
        each = map(Branch.decides_as, self.answers.values(), other.answers.values())
        return all(each) if self.answers else self.corefer == other.corefer

    def joined(self, other: "Branch") -> "Branch":
        """One branch for two that decide alike."""
        weights = [one.pairs or 1 for one in (self, other)]
        share = float(np.average([self.share, other.share], weights=weights))
        answers = {name: one.joined(other.answers[name]) for name, one in self.answers.items()}
        return replace(self, share=share, pairs=self.pairs + other.pairs, answers=answers)


class Tree(Learner):
    takes_weights = True

    def probability(self, table: Columns) -> np.ndarray:
        matrix = self.encoding.one_hot(table)
        scores = np.empty(len(matrix), dtype=np.float32)
        for node, _, rows in self._visits(matrix):
            if self.learned["left"][node] == _LEAF:
                scores[rows] = self.learned["probability"][node]
        return scores

    def attributions(self, table: Columns) -> Attributions:
        """A feature's contribution is how far its tests moved the probability along the path."""
        tree, matrix = self.learned, self.encoding.one_hot(table)
        contributions = np.zeros((len(matrix), len(self.encoding.categories)))
        paths: list[list[str]] = [[] for _ in matrix]
        features = self.encoding.one_hot_features
        for node, parent, rows in self._visits(matrix):
            if node:
                change = tree["probability"][node] - tree["probability"][parent]
                contributions[rows, features[tree["column"][parent]]] += change
                feature, right, left = self._test(parent)
                step = f"{feature} {left if node == tree['left'][parent] else right}"
                for row in rows.tolist():
                    paths[row].append(step)
        return Attributions(contributions, float(tree["probability"][0]), paths)

    def folded(self, threshold: float, node: int = 0, failed: tuple[int, ...] = ()) -> Branch:
        """The tree without the tests that make no difference at this threshold.

        `failed` has the columns whose tests have been failed on the way to this node.
        """
        tree = self.learned
        share, pairs = tree["probability"][node], tree["pairs"][node] if "pairs" in tree else 0
        here = Branch(bool(share >= np.float32(threshold)), float(share), float(pairs))
        if tree["left"][node] == _LEAF:
            return here
        right = self.folded(threshold, tree["right"][node], failed)
        left = self.folded(threshold, tree["left"][node], (*failed, tree["column"][node]))
        if right.decides_as(left):
            return right.joined(left) if right.answers else here
        feature, passes, fails = self._test(node, failed)
        return replace(here, feature=feature, answers={passes: right, fails: left})

    def _learn(
        self, table: Columns, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> dict[str, Any]:
        from sklearn.tree import DecisionTreeClassifier

        model = DecisionTreeClassifier(
            criterion="entropy",  # As in C5, which Soon et al. used.
            max_leaf_nodes=_MOST_LEAVES,
            min_samples_leaf=int(np.clip(len(labels) // 500, 2, 50)),
            random_state=self.seed,
        )
        model.fit(self.encoding.one_hot(table), labels, weights)
        return tree_arrays(model) | self.encoding.one_hot_types(table)

    def _visits(self, matrix: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """Each node that rows reach, with its parent and those rows. Parents come first."""
        tree, pending = self.learned, [(0, 0, np.arange(len(matrix)))]
        while pending:
            node, parent, rows = pending.pop()
            yield node, parent, rows
            if tree["left"][node] != _LEAF and len(rows):
                goes_left = matrix[:, tree["column"][node]][rows] <= tree["threshold"][node]
                pending.append((tree["left"][node], node, rows[goes_left]))
                pending.append((tree["right"][node], node, rows[~goes_left]))

    def _test(self, node: int, failed: tuple[int, ...] = ()) -> tuple[str, str, str]:
        """A node's feature, the condition for going right, and that for going left."""
        column, threshold = self.learned["column"][node], self.learned["threshold"][node]
        columns = self.encoding.one_hot_columns
        name, category = columns[column]
        if category is not None:
            gone = {columns[at] for at in (*failed, column)}
            rest = [str(one[1]) for one in columns if one[0] == name and one not in gone]
            other = f"= {' or '.join(rest)}" if 0 < len(rest) <= 2 else f"!= {category}"
            return name, f"= {category}", other
        if column in self.learned.get("flags", ()):
            return name, "= yes", "= no"
        limit = np.floor(threshold) if column in self.learned.get("whole", ()) else threshold
        return name, f"> {limit:g}", f"<= {limit:g}"


def tree_arrays(model: Any) -> dict[str, np.ndarray]:
    """What `Tree` keeps of a fitted scikit-learn tree."""
    tree = model.tree_
    return {
        "left": tree.children_left.copy(),
        "right": tree.children_right.copy(),
        "column": tree.feature.copy(),
        "threshold": tree.threshold.copy(),
        "probability": tree.value[:, 0, 1].astype(np.float32),
        "pairs": tree.weighted_n_node_samples.copy(),
    }
