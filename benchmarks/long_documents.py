"""Each model's peak memory and time a token on one long text, beside a text a tenth as long."""

import argparse
import os
from pathlib import Path

from speed import alone, cut, one_text, sentences_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus with a train split")
    parser.add_argument("models", nargs="+", help="folders, or names as --model takes them")
    parser.add_argument("--tokens", type=int, default=50_000, help="the long text's length")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    os.environ.update(PYTHONWARNINGS="ignore")

    documents = alone(sentences_of, options.data, "train")
    texts = [next(cut(documents, tokens)) for tokens in (options.tokens // 10, options.tokens)]
    print("| Model | Peak memory | Over the short text's | Time a token, over the short text's |")
    print("| --- | ---: | ---: | ---: |")
    for model in options.models:
        (short, least), (long, memory) = (alone(one_text, text, model) for text in texts)
        cells = Path(model).name, f"{memory:.1f} GB", f"{memory / least:.2f}", f"{long / short:.2f}"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
