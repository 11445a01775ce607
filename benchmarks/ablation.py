"""The CPU time of one ablation row, as a share of a `corefkit train` run.

Both commands run as a user would run them, in one process each, with the parses cached. A row's
cost is the whole ablation's divided by its rows, so start-up and extraction are counted.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile

import corefkit
from corefkit.parallel import batches
from corefkit.syntax.analysis import analyse


def timed(*arguments: str) -> tuple[float, str]:
    """A command's CPU seconds and its output."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [sys.executable, "-m", "corefkit", *arguments]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return spent() - before, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus with train and dev splits")
    parser.add_argument("--system", default="soon")
    options = parser.parse_args()
    for split in ("train", "dev"):
        for batch in batches(corefkit.read(options.data, split=split)):
            analyse(batch)
    with tempfile.TemporaryDirectory() as folder:
        train, _ = timed("train", options.data, "--system", options.system, "--out", folder)
    ablate, table = timed("ablate", options.data, "--system", options.system, "--json")
    rows = len(json.loads(table))
    print(f"train: {train:.1f} CPU seconds")
    print(f"ablate: {ablate:.1f} CPU seconds for {rows} rows")
    print(f"one row over one train run: {ablate / rows / train:.2f}")


if __name__ == "__main__":
    main()
