"""How the time to find a text's prose grows with its length, and how much of it goes unread.

usage: reading.py growth         the time that ten times the length takes, as a ratio
       reading.py unread FILE    the share of words that are not read, in a JSON list of passages
"""

import json
import re
import sys
import time
from pathlib import Path

from corefkit.reading import is_all_prose
from corefkit.resolver.request import make_request

# Each text is an opening, which tells a format, and a piece that is repeated.
OPENINGS = {
    "text": "",
    "markdown": "# Notes\n\n",
    "html": "<html><p>",
    "rst": ".. note:: A\n.. note:: B\n\n",
    "subtitles": "WEBVTT\n\n0:01 --> 0:02\n",
    "chat": "Ada: I won.\nEve: I lost.\n",
    "mail": "From: Ada\nContent-Transfer-Encoding: quoted-printable\n\n",
}
PIECES = [
    *("Ada sold her boat. ", "a", "a ", "A\n", " ", "\n", ":", "-", "1.", "a <b c ", "<a b='"),
    *("<sup>", "<code>a", "<!--", "<pre>\n\n", "<script>", "&a", "[", "[a](", "[a]: b\n", "[^a"),
    *("*a ", "_a", "`a ``", ">", ">>> a\nb\n", "> a\nb\n\n", "- a\n", "|a", "a-\n", "$a ", "{{"),
    *("a/", "Ada: I\n", "From: A\n", "Ada wrote:\n> a\n", "<v a", "0:01 --> 0:02\n", "=\n"),
]
LENGTH = 2_000


def seconds(text):
    start = time.process_time()
    is_all_prose(text)
    return time.process_time() - start


def growth():
    for name, opening in OPENINGS.items():
        seconds(opening + "Ada left.\n")
        times = {}
        for piece in PIECES:
            count = LENGTH // len(piece)
            times[piece] = seconds(opening + piece * count), seconds(opening + piece * count * 10)
        short, long = map(sum, zip(*times.values(), strict=True))
        worst = max(times, key=lambda piece: times[piece][1])
        ratio = times[worst][1] / times[worst][0]
        print(f"{name:10} all {long / short:5.1f}   slowest {ratio:5.1f}  {worst!r}")


def unread(file):
    texts = [passage["text"] for passage in json.loads(Path(file).read_text(encoding="utf-8"))]
    for markup in ("plain", "auto"):
        missed = total = 0
        for text in texts:
            offsets = make_request(text, markup=markup).document.offsets
            read = {at for start, end in offsets for at in range(start, end)}
            words = [word.start() for word in re.finditer(r"(?<!\S)[A-Za-z]+[.,;:?!]?(?!\S)", text)]
            missed, total = missed + sum(word not in read for word in words), total + len(words)
        print(f"{markup:6}{missed / total:7.3%} of {total:,} words")


if __name__ == "__main__":
    if sys.argv[1:] == ["growth"]:
        growth()
    elif len(sys.argv) == 3 and sys.argv[1] == "unread":
        unread(sys.argv[2])
    else:
        sys.exit(__doc__)
