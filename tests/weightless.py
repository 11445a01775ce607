"""Neural models for git: their weights keep only names and shapes, and a formula fills them."""

import hashlib
import json
import math
import shutil

import numpy as np


def strip(folder):
    """Make a fixture of a stored model, or of an encoder's folder."""
    from safetensors.numpy import load_file

    for file in folder.glob("*.safetensors"):
        shapes = {name: one.shape for name, one in sorted(load_file(file).items())}
        file.with_suffix(".shapes").write_text(json.dumps(shapes) + "\n")
        file.unlink()


def fill(fixture, folder):
    """A copy of the fixture that can be opened."""
    from safetensors.numpy import save

    shutil.copytree(fixture, folder)
    digests = {}
    for file in folder.glob("*.shapes"):
        shapes = json.loads(file.read_text())
        content = save({name: _values(name, shape) for name, shape in shapes.items()})
        weights = file.with_suffix(".safetensors")
        weights.write_bytes(content)
        digests[weights.name] = hashlib.sha256(content).hexdigest()
    if (path := folder / "manifest.json").exists():
        manifest = json.loads(path.read_text())
        path.write_text(json.dumps(manifest | {"files": manifest["files"] | digests}))
    return folder


def _values(name, shape):
    # Whole numbers and one division, which every machine rounds alike.
    scattered = (np.arange(math.prod(shape)) + sum(name.encode())) ** 2 % 1009 - 504
    return (scattered / (256 * math.isqrt(shape[-1]))).astype(np.float32).reshape(shape)
