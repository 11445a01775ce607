"""The spaCy component. spaCy imports this module for every pipeline, so the rest loads lazily."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config

from corefkit.errors import CorefkitError

if TYPE_CHECKING:
    from corefkit.resolver.resolver import Resolver
    from corefkit.systems import System

_DEFAULTS: dict[str, Any] = {
    "threshold": None,
    "markup": "auto",
    "edit_threshold": None,
    "replace": ["pronouns"],
    "names": "full",
    "quotations": True,
}
"""The settings that one call may override, through spaCy's `component_cfg`."""


class Component:
    """Fills `doc.spans["coref_clusters_1"]` and on, `doc._.resolved_text` and `doc._.edits`."""

    def __init__(
        self, nlp: Language, model: str | None, trust_pickle: bool, **settings: Any
    ) -> None:
        self._nlp, self._model, self._trust_pickle = nlp, model, trust_pickle
        self._settings = _DEFAULTS | settings
        self._resolver: Resolver | None = None
        _edit_options(self._settings)  # A wrong setting is refused now, not at the first text.
        _add_extensions()

    @property
    def resolver(self) -> "Resolver":
        """Opened on first use, since a saved pipeline brings its own copy of the model."""
        return self._resolver or self._open(self._model)

    @property
    def system(self) -> "System":
        return self.resolver.system

    def __call__(self, doc: Doc, **overrides: Any) -> Doc:
        from corefkit.resolver.from_spacy import request_of, write_chains

        _add_extensions()  # A worker process that was spawned has not run the factory.
        settings = self._settings | overrides
        options = _edit_options(settings)
        request = request_of(self._nlp, doc, self.resolver, settings["markup"])
        request.threshold = settings["threshold"]
        result = self.resolver.answer(request)
        write_chains(doc, result)
        if result.can_rewrite:
            doc._.resolved_text = result.resolved_text(**options)
            # Plain tuples, so that a `DocBin` can store them.
            doc._.edits = [edit[:4] for edit in result.edits(**options)]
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
        """The stored model, unless another is named, as `spacy.load(config=...)` does."""
        config = Path(path).parent / "config.cfg"
        saved = load_config(config, interpolate=True)["components"] if config.is_file() else {}
        saved_with = saved.get(Path(path).name, {}).get("model", self._model)
        self._open(Path(path) / "model" if self._model in (None, saved_with) else self._model)
        return self

    def _open(self, model: str | Path | None) -> "Resolver":
        from corefkit.resolver.resolver import Resolver, system_of

        self._resolver = Resolver(system_of(model, self._trust_pickle))
        return self._resolver


@Language.factory(
    "corefkit",
    default_config={"model": None, "trust_pickle": False, **_DEFAULTS},
    requires=["token.tag", "token.dep", "token.head", "doc.ents"],
    assigns=["doc.spans", "doc._.resolved_text", "doc._.edits"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    trust_pickle: bool,
    threshold: float | None,
    markup: str,
    edit_threshold: float | None,
    replace: str | list[str],
    names: str | Callable[..., Any],
    quotations: bool,
) -> Component:
    edits = {"edit_threshold": edit_threshold, "replace": replace, "names": names}
    return Component(
        nlp, model, trust_pickle, threshold=threshold, markup=markup, quotations=quotations, **edits
    )


def _edit_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Check the settings, and give those that are arguments of `Result.edits`."""
    from corefkit.resolver.request import check_markup
    from corefkit.rewriting.edits import Options

    if unknown := sorted(settings.keys() - _DEFAULTS.keys()):
        raise CorefkitError(
            f"`component_cfg` takes {', '.join(_DEFAULTS)} for corefkit, not {unknown[0]!r}. "
            "A model is chosen in `nlp.add_pipe` or `spacy.load`, with `config`."
        )
    check_markup(settings["markup"])
    keys = ("edit_threshold", "replace", "names", "quotations")
    return vars(Options(*(settings[key] for key in keys)))


def _add_extensions() -> None:
    for name in ("resolved_text", "edits"):
        if not Doc.has_extension(name):
            Doc.set_extension(name, default=None)
