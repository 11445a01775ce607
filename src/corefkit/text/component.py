"""The spaCy component. spaCy imports this module for every pipeline, so the rest loads lazily."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

if TYPE_CHECKING:
    from corefkit.systems import System

_PREFIX = "coref_clusters_"


class Component:
    """Fills `doc.spans["coref_clusters_1"]` and on, and `doc._.resolved_text`."""

    def __init__(
        self, nlp: Language, model: str, threshold: float | None, trust_pickle: bool
    ) -> None:
        self._nlp, self._model = nlp, model
        self._threshold, self._trust_pickle = threshold, trust_pickle
        self._system: System | None = None

    @property
    def system(self) -> "System":
        """Opened on first use, since a saved pipeline brings its own copy of the model."""
        return self._system or self._open(self._model)

    def __call__(self, doc: Doc) -> Doc:
        from corefkit.text.from_spacy import read_parse
        from corefkit.text.resolver import make_result

        _add_extension()  # A worker process that was spawned has not run the factory.
        document, tokens, positions = read_parse(self._nlp, doc, self.system)
        result = make_result(document, self.system.resolve(tokens))
        for key in [key for key in doc.spans if key.removeprefix(_PREFIX).isdigit()]:
            if key.startswith(_PREFIX):
                del doc.spans[key]
        places = {
            mention: (chain, at)
            for chain, mentions in enumerate(result.clusters)
            for at, mention in enumerate(mentions)
        }
        links: list[list[Any]] = [[] for _ in result.clusters]
        for anaphor, antecedent, probability, _ in result.links:
            chain, at = places[anaphor]
            links[chain].append([at, places[antecedent][1], probability])
        for chain, mentions in enumerate(result.clusters):
            key = f"{_PREFIX}{chain + 1}"
            spans = [doc[positions[one.start] : positions[one.end - 1] + 1] for one in mentions]
            attrs = {"name": result.names[chain], "links": links[chain]}
            doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs=attrs)
        doc._.resolved_text = result.resolved_text()
        return doc

    def to_disk(self, path: str | Path, *, exclude: Any = ()) -> None:
        self.system.save(Path(path) / "model")

    def from_disk(self, path: str | Path, *, exclude: Any = ()) -> Self:
        self._open(Path(path) / "model")
        return self

    def _open(self, model: str | Path) -> "System":
        from corefkit.systems import open_model
        from corefkit.text.resolver import with_threshold

        system = open_model(model, trust_pickle=self._trust_pickle)
        self._system = with_threshold(system, self._threshold)
        return self._system


@Language.factory(
    "corefkit",
    default_config={"model": "default", "threshold": None, "trust_pickle": False},
    requires=["token.tag", "token.dep", "token.head", "doc.ents"],
    assigns=["doc.spans", "doc._.resolved_text"],
)
def make_component(
    nlp: Language, name: str, model: str, threshold: float | None, trust_pickle: bool
) -> Component:
    _add_extension()
    return Component(nlp, model, threshold, trust_pickle)


def _add_extension() -> None:
    if not Doc.has_extension("resolved_text"):
        Doc.set_extension("resolved_text", default=None)
