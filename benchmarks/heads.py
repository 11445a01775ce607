"""How often the heads that we write into CoNLL-U are those of GUM's own dependency trees.

    corefkit download ontogum
    python benchmarks/heads.py [data/ontogum] [FOLDER WITH GUM'S CONLL-U FILES]

The download leaves GUM's CoNLL-U files in the cache, which is the default folder.
"""

import sys
import warnings
from collections import Counter
from pathlib import Path

import corefkit
from corefkit.files import cache_folder
from corefkit.formats.conllu import guess_head
from corefkit.syntax.heads import with_heads


def main(corpus: str = "data/ontogum", trees: str = str(cache_folder() / "downloads")) -> None:
    warnings.simplefilter("ignore", corefkit.CorefkitWarning)
    files = {path.stem: path for path in Path(trees).rglob("*.conllu")}
    counts: Counter[str] = Counter()
    for document in corefkit.read(corpus, split="dev"):
        [gold] = corefkit.read(files[Path(document.name).name.removesuffix("_0")])
        parsed = with_heads(document).heads or {}
        for span, head in (gold.heads or {}).items():
            counts["mentions"] += 1
            counts["parse"] += head == parsed[span]
            counts["guess"] += head == guess_head(range(*span), gold.words)
            counts["last word"] += head == span[1] - 1
    total = counts.pop("mentions")
    print(f"{total:,} mentions:", ", ".join(f"{way} {n / total:.1%}" for way, n in counts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
