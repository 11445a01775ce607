"""Out-of-fold predictions, so that each stage trains on the mistakes that it will meet."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Model = TypeVar("Model")
Result = TypeVar("Result")


def splits(count: int, folds: int) -> Iterator[tuple[list[int], list[int]]]:
    """For each fold that has any items, those to learn from and those held out.

    Item `k` is held out in fold `k % folds`.
    """
    for fold in range(min(folds, count)):
        yield [at for at in range(count) if at % folds != fold], list(range(fold, count, folds))


def out_of_fold(
    items: Sequence[Item],
    whole: Model,
    fit: Callable[[Sequence[Item]], Model],
    predict: Callable[[Model, Item], Result],
    folds: int = 3,
) -> list[Result]:
    """For each document, the prediction of a model that has not seen it.

    With too few documents to spare any, `whole`, the model of them all, predicts instead.
    """
    if len(items) < 2 * folds:
        return [predict(whole, item) for item in items]
    results: dict[int, Result] = {}
    for kept, held in splits(len(items), folds):
        model = fit([items[at] for at in kept])
        results |= {at: predict(model, items[at]) for at in held}
    return [results[at] for at in range(len(items))]
