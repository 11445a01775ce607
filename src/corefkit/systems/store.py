"""Stored models: a folder with a JSON manifest, and what was learned as JSON, arrays and text.

Loading runs no code, unless the model holds a user's own estimator and the caller trusts it.
"""

import gzip
import hashlib
import io
import json
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.features.probe import Change, changes_since, stored_features
from corefkit.features.registry import choose
from corefkit.files import atomic_folder, contents, current_folder
from corefkit.systems.base import System, TrainedSystem
from corefkit.systems.catalogue import UNTRAINED, configure, make_system
from corefkit.systems.migration import FORMAT_VERSION, migrate
from corefkit.version import ANALYSIS_VERSION, __version__

MANIFEST = "manifest.json"
BUNDLED = Path(__file__).parent.parent / "bundled"

_STATE = "state.json"
_REMEDY = "Train the model again, or restore it from a copy."


def open_model(
    model: str | PathLike[str], *, trust_pickle: bool = False, for_text: bool = False
) -> System:
    """A system from a model folder, a bundled model's name or an untrained system's name.

    It takes mentions and syntax from where it did in training. Text has no annotation to take them
    from, so `for_text` has it find its own.
    """
    if is_built_in_name(model):
        if str(model) in UNTRAINED:
            return make_system(str(model))
        model = BUNDLED / model
    if not Path(model).exists():
        remedy = f"Give a folder that `corefkit train` wrote, or one of {', '.join(_names())}."
        raise InputError(model, None, f"there is no such model. {remedy}")
    system = _read(model, _read_manifest(model), trust_pickle)
    # The tests pin the bundled models' predictions, so opening one need not check its features.
    if Path(model).parent != BUNDLED and (changes := _changed_features(system)):
        first = max(changes, key=lambda one: one.is_edit)
        more = f" (and {len(changes) - 1} more)" if len(changes) > 1 else ""
        problem = f"the model is stale: {first.description}{more}."
        remedy = "Train it again, or undo the change."
        if first.is_edit:
            raise InputError(model, None, f"{problem} {remedy}")
        warn(f"{model}: {problem} Its predictions may be much worse. {remedy}")
    syntax = "spacy" if system.language == "en" else None  # The resolver chooses for each text.
    return configure(system, gold_mentions=False, syntax=syntax) if for_text else system


def is_model(folder: str | PathLike[str]) -> bool:
    return (current_folder(folder) / MANIFEST).is_file()


def is_built_in_name(model: str | PathLike[str]) -> bool:
    """Whether this is the name of a bundled model or of an untrained system, and of no folder."""
    return str(model) in _names() and not is_model(model)


def _names() -> list[str]:
    return [*sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}")), *UNTRAINED]


def check_destination(folder: str | PathLike[str]) -> None:
    """Refuse to replace anything but a model, or to lose a file that was put beside one."""
    path = Path(folder)
    if not path.exists() or (path.is_dir() and not contents(path)):
        return
    try:
        manifest = json.loads((current_folder(path) / MANIFEST).read_bytes())
        own = {MANIFEST, *manifest["files"]} if "corefkit_version" in manifest else set()
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    if not own:
        problem = "this exists and is not a model, so it will not be overwritten"
    elif others := sorted({file.name for file in contents(path)} - own):
        problem = f"this model's folder also holds {others[0]}, which would be lost"
    else:
        return
    raise InputError(folder, None, f"{problem}. Choose another place, or remove it first.")


def settings_of(system: System) -> dict[str, Any]:
    """The constructor's arguments, with features by name."""
    settings = system.get_params(deep=False)
    if "features" in settings:
        settings["features"] = list(system.parts())
    return settings


def save(system: System, folder: str | PathLike[str]) -> None:
    check_destination(folder)
    files: dict[str, bytes] = {}
    provenance = getattr(system, "provenance_", {})
    stored = {
        "system": system.name,
        "language": system.language,
        "settings": _pack(settings_of(system), "settings", files),
        "state": _pack(system.get_state(), "", files),
        "calibration": system.calibration_,
        "provenance": provenance,
        "trained_on": getattr(system, "trained_on_", ()),
        "probe": getattr(system, "probe_", None),
    }
    files[_STATE] = json.dumps(stored).encode()
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = _description(system) | provenance | {"files": digests}
    files[MANIFEST] = (json.dumps(manifest, indent=2) + "\n").encode()
    with atomic_folder(Path(folder)) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)


def is_current(
    folder: str | PathLike[str], system: System, train: list[Document], dev: list[Document]
) -> bool:
    """Whether the folder holds what training this system on this data would give."""
    try:
        manifest = _read_manifest(folder)
        if _changed_features(_read(folder, manifest, trust_pickle=False)):
            return False
    except CorefkitError:
        return False
    provenance = system.provenance(train, dev) if isinstance(system, TrainedSystem) else {}
    return (_description(system) | provenance).items() <= manifest.items()


def _description(system: System) -> dict[str, Any]:
    """The part of a manifest that is known before training."""
    settings = _pack(settings_of(system), "settings", {})
    return {
        "format_version": FORMAT_VERSION,
        "corefkit_version": __version__,
        "analysis_version": ANALYSIS_VERSION,
        "system": system.name,
        "language": system.language,
        "features": settings.pop("features", []),
        "settings": settings,
    }


def _read_manifest(folder: str | PathLike[str]) -> dict[str, Any]:
    if not is_model(folder):
        raise InputError(
            folder, None, f"this is not a model: it has no {MANIFEST}. Run `corefkit train`."
        )
    path = current_folder(folder) / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
        newer = version > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(path, line, f"the manifest is damaged ({error}). {_REMEDY}") from error
    if newer:
        raise InputError(
            path,
            None,
            f"this model has format version {version}, from a newer corefkit. This one reads up "
            f"to version {FORMAT_VERSION}. Upgrade corefkit, or train the model again.",
        )
    return manifest


def _read(folder: str | PathLike[str], manifest: dict[str, Any], trust_pickle: bool) -> System:
    """The system, with whatever goes wrong reported as a fault of the folder."""
    try:
        system = _restore(current_folder(folder), manifest, trust_pickle)
        version = manifest["analysis_version"]
    except InputError:
        raise
    except CorefkitError as error:
        raise InputError(folder, None, str(error)) from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, zipfile.error) as error:
        raise InputError(folder, None, f"the model is damaged ({error!r}). {_REMEDY}") from error
    if isinstance(system, TrainedSystem) and version != ANALYSIS_VERSION:
        warn(
            f"{folder}: the model was trained on version {version} of the mention analysis, and "
            f"this is version {ANALYSIS_VERSION}. Retraining is advised."
        )
    return system


def _restore(folder: Path, manifest: dict[str, Any], trust_pickle: bool) -> System:
    files = {}
    for name, digest in manifest["files"].items():
        path = folder / Path(name).name
        files[name] = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(files[name]).hexdigest() != digest:
            fault = "damaged" if path.is_file() else "missing"
            raise InputError(path, None, f"this part of the model is {fault}. {_REMEDY}")
    stored = json.loads(files[_STATE])
    # The manifest repeats these for people to read. An edit there would have no effect.
    features = stored["settings"].get("features", [])
    stored_features([*manifest["features"], *features], stored.get("probe"))
    repeated = {**manifest["settings"], **({"features": manifest["features"]} if features else {})}
    if manifest["system"] != stored["system"] or repeated != stored["settings"]:
        problem = f"the manifest no longer describes the model beside it. {_REMEDY}"
        raise InputError(folder / MANIFEST, None, problem)
    if not trust_pickle and any(name.endswith(".joblib") for name in files):
        raise CorefkitError(
            "the model holds its author's own estimator as a pickle, and loading a pickle can run "
            "code. If you trust it, pass --trust-pickle, or trust_pickle=True in Python."
        )
    migrate(stored, manifest)
    settings = _unpack(stored["settings"], files)
    settings.pop("device", None)  # The author's machine says nothing of the user's.
    if features:
        settings["features"] = stored_features(features, stored["probe"])
    system = make_system(stored["system"], **settings)
    system.language, system.calibration_ = stored["language"], stored["calibration"]
    system.set_state(_unpack(stored["state"], files))
    if isinstance(system, TrainedSystem):
        system.provenance_, system.probe_ = stored["provenance"], stored["probe"]
        system.trained_on_ = stored["trained_on"]
    return system


def _changed_features(system: System) -> list[Change]:
    if not (isinstance(system, TrainedSystem) and system.probe_):
        return []
    return changes_since(system.probe_, choose(system.features), system.language)


def _pack(value: Any, name: str, files: dict[str, bytes]) -> Any:
    """The value as JSON, with whatever JSON cannot hold moved to a file of its own."""
    if isinstance(value, dict):
        return {key: _pack(item, f"{name}.{key}".lstrip("."), files) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_pack(item, f"{name}.{at}", files) for at, item in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, (str, int, float)):
        return value
    buffer = io.BytesIO()
    if isinstance(value, np.ndarray):
        np.save(buffer, value, allow_pickle=False)
        name, content = f"{name}.npy", buffer.getvalue()
    elif isinstance(value, bytes) and name.endswith("safetensors"):
        content = value
    elif isinstance(value, bytes):
        name, content = f"{name}.txt.gz", gzip.compress(value, mtime=0)
    else:
        import joblib

        joblib.dump(value, buffer)
        name, content = f"{name}.joblib", buffer.getvalue()
    files[name] = content
    return {"$file": name}


def _unpack(value: Any, files: dict[str, bytes]) -> Any:
    if isinstance(value, list):
        return [_unpack(item, files) for item in value]
    if not isinstance(value, dict):
        return value
    if "$file" not in value:
        return {key: _unpack(item, files) for key, item in value.items()}
    name = value["$file"]
    if name.endswith(".npy"):
        return np.load(io.BytesIO(files[name]), allow_pickle=False)
    if name.endswith(".joblib"):
        import joblib

        return joblib.load(io.BytesIO(files[name]))
    return gzip.decompress(files[name]) if name.endswith(".gz") else files[name]
