"""The speed of stored models on raw text, beside the spaCy parse, on one CPU thread.

Raw text meets neither the parse cache nor the encoder's. Loading is left out.
"""

import argparse
import os
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus with a dev split")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--documents", type=int, default=4, help="spread over the split")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    import corefkit
    from corefkit.syntax.pipeline import load_pipeline
    from corefkit.syntax.text import with_text

    documents = corefkit.read(options.data, split="dev")
    documents = documents[:: max(1, len(documents) // options.documents)][: options.documents]
    contenders = {"spaCy": load_pipeline()}
    for model in options.models:
        resolver = corefkit.load(model)
        if "device" in resolver.system.get_params():
            resolver.system.set_params(device="cpu")
        contenders[Path(model).name] = resolver.predict
    for run in contenders.values():
        run("Ada sold her boat.")
    seconds = dict.fromkeys(contenders, 0.0)
    # Taking turns on each text spreads a busy machine's noise over all of them.
    for document in documents:
        for name, run in contenders.items():
            text, start = with_text(document).text, time.process_time()
            run(text)
            seconds[name] += time.process_time() - start
    tokens = sum(len(document.words) for document in documents)
    print("| Model | Tokens a CPU second | Time over spaCy alone |\n| --- | ---: | ---: |")
    for name, spent in seconds.items():
        print(f"| {name} | {tokens / spent:.0f} | {spent / seconds['spaCy']:.1f} |")


if __name__ == "__main__":
    main()
