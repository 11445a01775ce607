"""The spaCy pipeline: finding it, fetching it on first use, and sharing it between threads."""

import hashlib
import inspect
import os
import shutil
import subprocess
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import FileLock

from corefkit.errors import CorefkitError
from corefkit.files import cache_folder, downloads_forbidden
from corefkit.progress import log
from corefkit.startup import import_without

if TYPE_CHECKING:
    from spacy.language import Language

PACKAGE = "en_core_web_md"
RELEASE = f"{PACKAGE}-3.8.0"
# As published in meta/en_core_web_md-3.8.0.json of github.com/explosion/spacy-models.
WHEEL_SHA256 = "5e6329fe3fecedb1d1a02c3ea2172ee0fede6cea6e4aefb6a02d832dba78a310"

# corefkit reads tags, the parse and entities. These components would add a fifth to the time.
UNUSED_COMPONENTS = ("attribute_ruler", "lemmatizer")

_loading = threading.RLock()
# spaCy remembers every word that it meets. Past this many, which covers the common ones, a
# memory zone makes it forget the new ones.
_WORDS_REMEMBERED = 20_000
_STOCK_COMPONENTS = frozenset(["tok2vec", "tagger", "parser", "senter", "ner", *UNUSED_COMPONENTS])
_running = threading.Lock()


class Identity(NamedTuple):
    """A pipeline is known by its content. A changed copy keeps its name, which is for messages."""

    name: str
    content: dict[str, str]
    """A checksum for the word vectors, and for each component that corefkit runs."""

    @classmethod
    def of(cls, nlp: "Language", vectors: str) -> "Identity":
        skipped = skipped_components(nlp)
        content = {name: _checksum(nlp, name) for name in nlp.pipe_names if name not in skipped}
        return cls(pipeline_id(nlp), {"vectors": vectors, **content})

    def differences(self, name: str, content: dict[str, str] | None) -> list[str]:
        """The parts in which it differs from a model's. Older models stored only the name."""
        if content is None and name != RELEASE:
            return [] if name == self.name else ["name"]
        content = content or STOCK.content
        # What a caller adds to an `nlp` in their own program is meant. A setting can be forgotten.
        parts = content | self.content if os.environ.get("COREFKIT_SPACY") else content
        changed = (part for part in parts if content.get(part) != self.content.get(part))
        return [part for part in changed if part not in UNUSED_COMPONENTS]


STOCK = Identity(
    RELEASE,
    {
        "vectors": "20000x300, checksum 87217101",
        "tok2vec": "b4c036f4",
        "tagger": "700c9b68",
        "parser": "de421475",
        "ner": "4b7680ad",
    },
)


def _checksum(nlp: "Language", name: str) -> str:
    component: Any = nlp.get_pipe(name)
    if hasattr(getattr(component, "model", None), "walk"):
        # Weights and labels, unlike a serialised model, are the same under every spaCy version.
        parts = [repr(sorted(getattr(component, "labels", ()))).encode()]
        for layer in component.model.walk():
            own = (layer.get_param(one) for one in layer.param_names if layer.has_param(one))
            parts += [values.tobytes() for values in own]
            parts += [shim.to_bytes() for shim in layer.shims]
    else:
        parts = [repr(nlp.get_pipe_config(name)).encode()]
        with suppress(OSError, TypeError):  # Code that was typed at a prompt has no source.
            if not getattr(component, "__module__", "").startswith("spacy."):
                code = component if inspect.isfunction(component) else type(component)
                parts.append(inspect.getsource(code).encode())
        with suppress(Exception):  # A user's component need not be able to serialise itself.
            parts.append(component.to_bytes(exclude=["vocab"]))
    return f"{zlib.crc32(b''.join(parts)):08x}"


def load_pipeline() -> "Language":
    """The pipeline that `COREFKIT_SPACY` names, or else `en_core_web_md`. Loaded once."""
    with _loading:
        return _load(os.environ.get("COREFKIT_SPACY", ""))


def take_pipeline() -> "Language":
    """A pipeline that the caller may change. Whoever needs the shared one next loads it anew."""
    with _loading:
        nlp = load_pipeline()
        _load.cache_clear()
    if not os.environ.get("COREFKIT_SPACY"):  # The caller may want what `_open` leaves out.
        with _running:
            nlp.vocab.strings.from_disk(Path(nlp.path or "", "vocab", "strings.json"))
    return nlp


def pipeline_id(nlp: "Language") -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']}-{nlp.meta['version']}"


def check_components(nlp: "Language") -> None:
    """Refuse a pipeline that cannot give tags, a parse and entities."""
    needed = {"tagger": "token.tag", "parser": "token.dep", "ner": "doc.ents"}
    assigned = {fact for name in nlp.pipe_names for fact in nlp.get_pipe_meta(name).assigns}
    missing = [component for component, fact in needed.items() if fact not in assigned]
    if missing:
        raise CorefkitError(
            f"The spaCy pipeline {pipeline_id(nlp)} has no {' and no '.join(missing)}. corefkit "
            f"needs a tagger, a parser and ner: use {PACKAGE}, with those enabled."
        )


def ensure_pipeline() -> str:
    """The setting, else an installed copy, else the cached one, which is fetched if need be."""
    if setting := os.environ.get("COREFKIT_SPACY"):
        return setting
    if find_spec(PACKAGE):
        return PACKAGE
    folder = cache_folder() / "pipelines" / RELEASE
    if _stamp(folder) is None:
        _fetch(folder)
    return str(folder)


@cache
def _load(setting: str) -> "Language":
    name = ensure_pipeline()
    stamp = None if setting or name == PACKAGE else _stamp(Path(name))
    try:
        nlp = _open(name, setting)
    except CorefkitError:
        if stamp is None:
            raise
        log.warning("%s: this copy of the spaCy pipeline is damaged.", name)
        _fetch(Path(name), damaged=stamp)
        nlp = _open(name, setting)
    check_components(nlp)
    return nlp


def _open(name: str, setting: str) -> "Language":
    # spaCy imports PyTorch if it is installed, which takes longer than all the rest of a start.
    spacy = import_module("spacy") if setting else import_without("spacy", "torch")
    try:
        # The stock pipeline's list of 700,000 spellings is a third of its loading time. Vectors are
        # found by a word's hash, so only the labels' spellings are needed.
        nlp: Language = spacy.load(name, exclude=["senter", *([] if setting else ["strings"])])
    except MemoryError:
        raise
    except Exception as error:  # Damage shows as many errors, from NumPy, msgpack and spaCy.
        remedy = (
            "Set COREFKIT_SPACY to an installed pipeline or its folder, or unset it."
            if setting
            else f"Install it anew with `python -m spacy download {PACKAGE} --force-reinstall`."
        )
        raise CorefkitError(
            f"{name}: this spaCy pipeline cannot be loaded ({error}). {remedy}"
        ) from error
    for label in chain(*nlp.pipe_labels.values()):
        nlp.vocab.strings.add(label)
    return nlp


def _stamp(folder: Path) -> int | None:
    """When this copy was put in place, or None if there is no copy."""
    return folder.stat().st_ctime_ns if (folder / "config.cfg").exists() else None


def _fetch(folder: Path, damaged: int | None = None) -> None:
    """`damaged` is the stamp of a copy to replace. It stays until a new one has arrived."""
    remedy = (
        f"Install it with `python -m spacy download {PACKAGE}`, or set COREFKIT_SPACY to a "
        "folder that holds it."
    )
    missing = f"The spaCy pipeline {PACKAGE} is not installed"
    if damaged is not None:
        missing = f"The spaCy pipeline in {folder} is damaged"
    if downloads_forbidden():
        raise CorefkitError(f"{missing}, and COREFKIT_OFFLINE forbids downloads. {remedy}")
    sources = {"GitHub": _from_github, "conda-forge": _from_conda_forge}
    failures = []
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "fetch.lock"):
            if _stamp(folder) not in (None, damaged):
                return  # Another command fetched it while this one waited.
            for source, download in sources.items():
                log.warning("Fetching spaCy's %s (33 MB) from %s into %s", RELEASE, source, folder)
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    try:
                        download(Path(scratch) / "files")
                        found = next(Path(scratch).rglob(f"{RELEASE}/config.cfg")).parent
                    except (OSError, zipfile.BadZipFile, StopIteration) as error:
                        failures.append(f"{source}: {str(error)[:120] or 'no pipeline in it'}")
                        continue
                    shutil.rmtree(folder, ignore_errors=True)
                    found.rename(folder)
                    return
    except OSError as error:
        failures.append(f"{folder.parent} cannot be written; COREFKIT_CACHE moves it: {error}")
    raise CorefkitError(f"{missing} and could not be fetched ({'; '.join(failures)}). {remedy}")


def _from_github(target: Path) -> None:
    """The wheel that `spacy download` installs, unpacked, so that pip is not needed."""
    import pooch
    from spacy.about import __download_url__

    wheel = target.with_name("pipeline.whl")
    url = f"{__download_url__}/{RELEASE}/{RELEASE}-py3-none-any.whl"
    pooch.HTTPDownloader(timeout=20)(url, str(wheel), None)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        raise OSError("the download does not have the published SHA-256")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)


def _from_conda_forge(target: Path) -> None:
    """The package manager checks the download against conda-forge's own checksum."""
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if program is None:
        raise OSError("micromamba, mamba and conda are all missing")
    package = f"spacy-model-{RELEASE.replace('-', '=')}"
    command = [program, "create", "-y", "-p", str(target), "-c", "conda-forge", "--no-deps"]
    done = subprocess.run([*command, package], capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])


@contextmanager
def using(nlp: "Language") -> Iterator[None]:
    """Run `nlp` inside this block, and let no `Doc` out of it. Blocks must not be nested.

    The end of a memory zone frees the words of every thread, so threads take turns.
    """
    with _running, nlp.memory_zone() if len(nlp.vocab) > _WORDS_REMEMBERED else nullcontext():
        yield


def skipped_components(nlp: "Language") -> list[str]:
    """Those that corefkit does not run. A caller's own component may need lemmas or coarse tags."""
    metas = {name: nlp.get_pipe_meta(name) for name in nlp.pipe_names}
    skipped = [name for name, meta in metas.items() if meta.factory == "corefkit"]
    is_stock = _STOCK_COMPONENTS.issuperset(metas.keys() - skipped)
    return [*skipped, *(UNUSED_COMPONENTS if is_stock else ())]
