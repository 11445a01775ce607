"""An encoder's folder: the user's own, or a copy from the Hugging Face hub."""

import re
from pathlib import Path

from corefkit.errors import CorefkitError
from corefkit.files import downloads_forbidden
from corefkit.progress import log

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\w[\w./-]*)?")
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
"""A publisher often has both. The first is preferred."""


def fetch(name: str) -> Path:
    """The folder that a name stands for. A name on the hub may end in `@REVISION`.

    A copy that is at hand is never refreshed: a stored model depends on its very weights.
    """
    if Path(name).is_dir():
        return Path(name)
    if not _HUB_NAME.fullmatch(name):
        raise cannot_open(name, FileNotFoundError("there is no such folder"))
    repository, _, revision = name.partition("@")
    try:
        if folder := _cached(repository, revision or "main"):
            return folder
        if not downloads_forbidden():
            log.warning("Fetching the encoder %s from the Hugging Face hub", name)
            return _download(repository, revision or "main")
        cause = "COREFKIT_OFFLINE forbids downloads"
    except Exception as error:  # The hub's client has errors of its own, and its libraries' too.
        cause = f"it cannot be fetched ({_reason(error)})"
    raise CorefkitError(
        f"The encoder {name} is not on this machine, and {cause}. Run this again with the "
        "Hugging Face hub in reach, or give a folder that holds a copy, with --set encoder=FOLDER."
    )


def _cached(repository: str, revision: str) -> Path | None:
    """Asked for a snapshot, the hub's client makes a request even for local files."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # A download may have been cut short, and another program may have wanted only some files.
    needed = _WEIGHTS, ("tokenizer.json", "vocab.*", "*.model")
    return folder if all(_has(folder, *patterns) for patterns in needed) else None


def _download(repository: str, revision: str) -> Path:
    """The weights come last, so a folder that has them is whole. The client shows the progress."""
    from huggingface_hub import snapshot_download

    for patterns in (_SMALL_FILES, *_WEIGHTS):
        options = {"revision": revision, "allow_patterns": patterns, "ignore_patterns": "*/*"}
        if _has(folder := Path(snapshot_download(repository, **options)), *_WEIGHTS):
            return folder
    raise FileNotFoundError("its weights did not arrive")


def _has(folder: Path, *patterns: str) -> bool:
    return any(file.exists() for pattern in patterns for file in folder.glob(pattern))


def cannot_open(name: str, cause: Exception) -> CorefkitError:
    return CorefkitError(
        f"The encoder {name} cannot be opened ({_reason(cause)}). Give the name of an encoder on "
        "the Hugging Face hub, or a folder that holds one, with --set encoder=NAME."
    )


def check_fingerprint(name: str, found: str, trained: str, setting: str = "encoder") -> None:
    if found != trained:
        raise CorefkitError(
            f"The encoder {name} has other weights than the one that this model was trained "
            f"with. Name a copy of that one with --set {setting}=FOLDER, or train again."
        )


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
