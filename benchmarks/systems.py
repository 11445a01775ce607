"""Each model's CPU time from raw text to chains, over that of spaCy alone, on one thread.

No cache is used, and loading is left out.
"""

import argparse
import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import least_times, sentences_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus with a dev split")
    parser.add_argument("models", nargs="+", help="folders, or names as --model takes them")
    parser.add_argument("--every", type=int, default=3, help="take every so many documents")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")

    import corefkit
    from corefkit.syntax.pipeline import load_pipeline

    warnings.simplefilter("ignore", corefkit.CorefkitWarning)
    documents = sentences_of(options.data, "dev")[:: options.every]
    texts = [" ".join(text for text, _ in one) for one in documents]
    tokens = sum(length for one in documents for _, length in one)
    contenders = {Path(model).name: corefkit.load(model).predict for model in options.models}
    contenders = {"spaCy": load_pipeline()} | contenders
    # Training may have cached an encoder's reading of these very words.
    with TemporaryDirectory() as os.environ["COREFKIT_CACHE"]:
        seconds = least_times(contenders, texts)
    print("| Model | Tokens a CPU second | Time over spaCy alone |\n| --- | ---: | ---: |")
    for name, spent in seconds.items():
        print(f"| {name} | {tokens / spent:.0f} | {spent / seconds['spaCy']:.2f} |")


if __name__ == "__main__":
    main()
