"""The spaCy component. spaCy imports this module for every pipeline, so the rest loads lazily."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from corefkit.errors import warn

if TYPE_CHECKING:
    from corefkit.systems import System


class Component:
    """Fills `doc.spans["coref_clusters_1"]` and on, `doc._.resolved_text` and `doc._.edits`."""

    def __init__(
        self,
        nlp: Language,
        model: str,
        threshold: float | None,
        trust_pickle: bool,
        markup: str = "auto",
        edit_options: dict[str, Any] | None = None,
    ) -> None:
        self._edit_options = edit_options or {}
        self._nlp, self._model, self._markup = nlp, model, markup
        self._threshold, self._trust_pickle = threshold, trust_pickle
        self._system: System | None = None
        self._has_warned = False

    @property
    def system(self) -> "System":
        """Opened on first use, since a saved pipeline brings its own copy of the model."""
        return self._system or self._open(self._model)

    def __call__(self, doc: Doc) -> Doc:
        from corefkit.reading.language import NOT_ENGLISH
        from corefkit.resolver.building import make_result
        from corefkit.resolver.from_spacy import analyse_doc, write_chains

        _add_extension()  # A worker process that was spawned has not run the factory.
        request, tokens = analyse_doc(self._nlp, doc, self.system, self._markup)
        if request.is_foreign and not self._has_warned:
            self._has_warned = True
            warn(NOT_ENGLISH)
        result = make_result(request.prose, self.system.resolve(tokens), self.system)
        write_chains(doc, result)
        doc._.resolved_text = result.resolved_text(**self._edit_options)
        # Plain tuples, so that a `DocBin` can store them.
        doc._.edits = [edit[:4] for edit in result.edits(**self._edit_options)]
        return doc

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        """The files that `to_disk` writes, by their names."""
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = sorted(file for file in (Path(folder) / "model").iterdir())
            return srsly.msgpack_dumps({file.name: file.read_bytes() for file in files})

    def from_bytes(self, data: bytes, *, exclude: Any = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in srsly.msgpack_loads(data).items():
                (Path(folder) / Path(name).name).write_bytes(content)
            self._open(folder)
        return self

    def to_disk(self, path: str | Path, *, exclude: Any = ()) -> None:
        self.system.save(Path(path) / "model")

    def from_disk(self, path: str | Path, *, exclude: Any = ()) -> Self:
        self._open(Path(path) / "model")
        return self

    def _open(self, model: str | Path) -> "System":
        from corefkit.resolver.resolver import with_threshold
        from corefkit.systems import open_model

        system = open_model(model, trust_pickle=self._trust_pickle, for_text=True)
        self._system = with_threshold(system, self._threshold)
        return self._system


@Language.factory(
    "corefkit",
    default_config={
        "model": "default",
        "threshold": None,
        "trust_pickle": False,
        "markup": "auto",
        "edit_threshold": None,
        "replace": ["pronouns"],
        "names": "full",
        "quotations": True,
    },
    requires=["token.tag", "token.dep", "token.head", "doc.ents"],
    assigns=["doc.spans", "doc._.resolved_text", "doc._.edits"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    threshold: float | None,
    trust_pickle: bool,
    markup: str,
    edit_threshold: float | None,
    replace: str | list[str],
    names: str | Callable[..., Any],
    quotations: bool,
) -> Component:
    from corefkit.resolver.request import check_markup
    from corefkit.rewriting.edits import Options

    check_markup(markup)
    options: dict[str, Any] = {
        "threshold": edit_threshold,
        "replace": replace,
        "names": names,
        "quotations": quotations,
    }
    Options(**options)  # A wrong one is refused now, not at the first text.
    _add_extension()
    return Component(nlp, model, threshold, trust_pickle, markup, options)


def _add_extension() -> None:
    for name in ("resolved_text", "edits"):
        if not Doc.has_extension(name):
            Doc.set_extension(name, default=None)
