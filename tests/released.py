"""What each release's stored models predict, as data.

`python tests/released.py MODEL...` records the predictions of new fixtures. It replaces no record.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import weightless

import corefkit
from corefkit.systems import open_model

MODELS = Path(__file__).parent / "data" / "models"
RECORDS = Path(__file__).parent / "data" / "released"


def open_fixture(name):
    """The neural fixtures are filled with weights in the current folder, beside their encoder."""
    if (MODELS / name).exists():
        return open_model(MODELS / name)
    weightless.fill(MODELS / "weightless" / "encoder", Path("encoder"))
    return open_model(weightless.fill(MODELS / "weightless" / name, Path(name)))


def predictions(system):
    """On the sample's dev documents: the chains, and the scores of links and of nearby pairs."""
    found = {}
    documents = corefkit.read("sample", split="dev")
    for document, resolution in zip(documents, system.resolutions(documents), strict=True):
        links = [round(link.score, 4) for link in sorted(resolution.links)]
        found[document.name] = {"chains": resolution.chains, "links": links}
    # Given mentions give the same pairs on every processor, however close two scores are.
    system.set_params(gold_mentions=True)
    for document, resolution in zip(documents, system.resolutions(documents), strict=True):
        pairs = [(j - back, j) for j in range(2, len(resolution.mentions)) for back in (1, 2)]
        scores = [one.score for one in system.explain(resolution, pairs)]
        found[document.name]["pairs"] = [score and round(score, 4) for score in scores]
    return json.loads(json.dumps(found))


def _as_text(value):
    """JSON with a line for each key, so that a record is short and can still be read."""
    if not isinstance(value, dict):
        return json.dumps(value)
    lines = (f"{json.dumps(key)}: {_as_text(item)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + "\n}"


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        os.chdir(tempfile.mkdtemp())
        record = predictions(open_fixture(wanted))
        with (RECORDS / f"{wanted}.json").open("x") as file:
            print(_as_text(record), file=file)
