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
UNPARSED = "xx"
"""spaCy's code for no language. Its pipeline has no components and no vectors."""
# Of each language's `md` pipeline, as published in meta/ of github.com/explosion/spacy-models.
WHEEL_SHA256 = {
    "ca": "c5fb452714d51312aa7052e94148b0a0fd0efa6ffdadf24b64484a745df9bdfc",
    "da": "884380bf67bc587a8ddb829781a275f8dae488093cb457d346cc0808ea2eb355",
    "en": "5e6329fe3fecedb1d1a02c3ea2172ee0fede6cea6e4aefb6a02d832dba78a310",
    "es": "478b8bb3f3e8eb149192f7d80e7cd64f990b7e9bccbc5329df41a57e86326be2",
    "fr": "8a70d090a54ef77525c3ffa6a6195b9d365f2cf369ae1cd84ede93f3d709079e",
    "it": "95b6f12b5957f08f0d17fcd2c59d5c1a1e87e742e934a1eeea3fd53d69080b1b",
    "ko": "3588537e13cdddac250684aaeb418d33d619421c2b9cb445118e113f2ba8b216",
    "lt": "d03f5334c3bdc252aa10841a7dd2cb83ebb23ab8e8866869320165f4e523fbc2",
    "nb": "c38bf491c9fa3f94fa8cf50ce6aa7068a47e81be465e27fbab6330077db5995e",
    "nl": "8969da865bb746189783c40197a7e2c082adda73b7fc0d9a364a5e644ff54e68",
    "pl": "3b62e3bf2c1d31c9a8eaba22ae8c553198ca8f4cc0e79666d0562c50ae8dce5b",
    "pt": "54382cda034e41f3ec605ceeb924cd6cfdbced00a65f7afa12218520ba7008c5",
    "ru": "43f456d40e4b70726874e01ce01fce32f50089ba98a2660292e9a6c63a06ebe9",
    "sv": "72133c67cd725f834cdb6998ce76f5dbc52cfecc8d41069b002405541799cd5f",
}

# corefkit reads tags, the parse and entities. These components would add a fifth to the time.
UNUSED_COMPONENTS = ("attribute_ruler", "lemmatizer")

_OTHER_PARSERS = (
    "Give CoNLL-U files with Universal Dependencies, as UDPipe and Stanza write them, and "
    "--syntax file. Or set COREFKIT_SPACY to a pipeline that gives such trees."
)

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


def load_pipeline(language: str = "en") -> "Language":
    """The pipeline that `COREFKIT_SPACY` names for this language, or else its own. Loaded once."""
    setting = os.environ.get("COREFKIT_SPACY", "")
    with _loading:
        if setting and language != UNPARSED and (nlp := _load(setting)).lang == language:
            return nlp
        return _load("", language)


def load_if_at_hand() -> None:
    """Load English's pipeline ahead of need. It is not fetched, as the model may not want it."""
    if find_spec(PACKAGE) or _stamp(cache_folder() / "pipelines" / RELEASE):
        load_pipeline()


def take_pipeline(language: str = "en") -> "Language":
    """A pipeline that the caller may change. Whoever needs the shared one next loads it anew."""
    with _loading:
        nlp = load_pipeline(language)
        _load.cache_clear()
    if nlp.lang == "en" and not os.environ.get("COREFKIT_SPACY"):  # `_open` left these out.
        with _running:
            nlp.vocab.strings.from_disk(Path(nlp.path or "", "vocab", "strings.json"))
    return nlp


def pipeline_id(nlp: "Language") -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']}-{nlp.meta['version']}"


def check_components(nlp: "Language") -> None:
    """Refuse a pipeline that cannot give tags, a parse and entities."""
    needed = {"tagger": "token.tag", "parser": "token.dep", "ner": "doc.ents"}
    if nlp.lang != "en":
        _check_universal(nlp)
        return
    assigned = {fact for name in nlp.pipe_names for fact in nlp.get_pipe_meta(name).assigns}
    missing = [component for component, fact in needed.items() if fact not in assigned]
    if missing:
        raise CorefkitError(
            f"The spaCy pipeline {pipeline_id(nlp)} has no {' and no '.join(missing)}. corefkit "
            f"needs a tagger, a parser and ner: use {PACKAGE}, with those enabled."
        )


def _check_universal(nlp: "Language") -> None:
    labels = {label.partition(":")[0] for label in nlp.pipe_labels.get("parser", ())}
    if not {"nsubj", "obj", "nmod"} <= labels:
        raise CorefkitError(
            f"The spaCy pipeline {pipeline_id(nlp)} has no parser of Universal Dependencies. "
            f"{_OTHER_PARSERS}"
        )


def ensure_pipeline() -> str:
    """The setting, or else English's pipeline, which is fetched if need be."""
    return os.environ.get("COREFKIT_SPACY") or _stock_pipeline("en")


def _stock_pipeline(language: str) -> str:
    """An installed copy, else the cached one, which is fetched if need be."""
    package = PACKAGE if language == "en" else f"{language}_core_news_md"
    if find_spec(package):
        return package
    if language not in WHEEL_SHA256:
        raise CorefkitError(
            f"corefkit has no spaCy pipeline for {language!r}, only for {', '.join(WHEEL_SHA256)}. "
            f"{_OTHER_PARSERS}"
        )
    folder = cache_folder() / "pipelines" / RELEASE.replace(PACKAGE, package)
    if _stamp(folder) is None:
        _fetch(folder)
    return str(folder)


@cache
def _load(setting: str, language: str = "en") -> "Language":
    if language == UNPARSED:
        return import_module("spacy").blank(UNPARSED)
    name = setting or _stock_pipeline(language)
    stamp = None if setting or name.isidentifier() else _stamp(Path(name))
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
    package = Path(name).name.partition("-")[0]
    try:
        # The stock pipeline's list of 700,000 spellings is a third of its loading time. Vectors are
        # found by a word's hash, so English needs only the labels'. Other lemmatizers need more.
        unread = ["strings"] if package == PACKAGE and not setting else []
        nlp: Language = spacy.load(name, exclude=["senter", *unread])
    except MemoryError:
        raise
    except Exception as error:  # Damage shows as many errors, from NumPy, msgpack and spaCy.
        remedy = (
            "Set COREFKIT_SPACY to an installed pipeline or its folder, or unset it."
            if setting
            else f"Install it anew with `python -m spacy download {package} --force-reinstall`."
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
    release, package = folder.name, folder.name.partition("-")[0]
    remedy = (
        f"Install it with `python -m spacy download {package}`, or set COREFKIT_SPACY to a "
        "folder that holds it."
    )
    missing = f"The spaCy pipeline {package} is not installed"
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
                log.warning("Fetching spaCy's %s from %s into %s", release, source, folder)
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    try:
                        download(release, Path(scratch) / "files")
                        found = next(Path(scratch).rglob(f"{release}/config.cfg")).parent
                    except (OSError, zipfile.BadZipFile, StopIteration) as error:
                        failures.append(f"{source}: {str(error)[:120] or 'no pipeline in it'}")
                        continue
                    shutil.rmtree(folder, ignore_errors=True)
                    found.rename(folder)
                    return
    except OSError as error:
        failures.append(f"{folder.parent} cannot be written; COREFKIT_CACHE moves it: {error}")
    raise CorefkitError(f"{missing} and could not be fetched ({'; '.join(failures)}). {remedy}")


def _from_github(release: str, target: Path) -> None:
    """The wheel that `spacy download` installs, unpacked, so that pip is not needed."""
    import pooch
    from spacy.about import __download_url__

    wheel = target.with_name("pipeline.whl")
    url = f"{__download_url__}/{release}/{release}-py3-none-any.whl"
    pooch.HTTPDownloader(timeout=20)(url, str(wheel), None)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256[release.partition("_")[0]]:
        raise OSError("the download does not have the published SHA-256")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)


def _from_conda_forge(release: str, target: Path) -> None:
    """The package manager checks the download against conda-forge's own checksum."""
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if program is None:
        raise OSError("micromamba, mamba and conda are all missing")
    package = f"spacy-model-{release.replace('-', '=')}"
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
