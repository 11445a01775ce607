"""Out-of-fold predictions, so that each stage trains on the mistakes that it will meet."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Model = TypeVar("Model")
Result = TypeVar("Result")


def out_of_fold(
    items: Sequence[Item],
    fit: Callable[[Sequence[Item]], Model],
    predict: Callable[[Model, Item], Result],
    folds: int = 3,
) -> tuple[Model, list[Result]]:
    """A model of all the documents, and for each the prediction of a model that has not seen it."""
    whole = fit(items)
    if len(items) < 2 * folds:  # Too few to spare any.
        return whole, [predict(whole, item) for item in items]
    results: dict[int, Result] = {}
    for fold in range(folds):
        model = fit([item for at, item in enumerate(items) if at % folds != fold])
        results |= {at: predict(model, items[at]) for at in range(fold, len(items), folds)}
    return whole, [results[at] for at in range(len(items))]
