"""`corefkit train`, with the features of this checkout."""

import sys
from pathlib import Path

from corefkit.cli import main

if __name__ == "__main__":
    main(["train", "--plugin", str(Path(__file__).resolve().parent / "features"), *sys.argv[1:]])
