"""A text with its chains in brackets and in colour, for a terminal."""

import re
from typing import TYPE_CHECKING

from corefkit.report.markup import in_text_order, pieces

if TYPE_CHECKING:
    from corefkit.text.result import Result

# The terminal's own colours, which its theme keeps readable: plain ones, then bold ones.
_STYLES = [f"{weight};{colour}" for weight in (0, 1) for colour in (36, 33, 35, 32, 34, 31)]
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render(result: "Result", *, colour: bool, heading: bool) -> str:
    """`[Ada]₁ sold [her]₁ boat.` The numbers tell chains apart where the colours do not."""

    def style(code: str) -> str:
        return f"\x1b[{code}m" if colour else ""

    marked = in_text_order(result.clusters)
    shown = [f"{style('1')}# {_inert(result.document.name)}{style('0')}\n"] if heading else []
    styles = ["0"]
    for piece in pieces(result.text, marked):
        if isinstance(piece, str):
            shown.append(_inert(piece))
        elif piece.opens:
            styles.append(_STYLES[marked[piece.number].chain % len(_STYLES)])
            shown.append(f"{style(styles[-1])}[")
        else:
            styles.pop()
            label = str(marked[piece.number].chain + 1).translate(_SUBSCRIPTS)
            shown.append(f"]{label}{style(styles[-1])}")
    return "".join(shown).rstrip("\n") + ("\n\n" if heading else "\n")


def _inert(text: str) -> str:
    """Nothing in a user's text may be obeyed by the terminal."""
    return _CONTROLS.sub("\ufffd", re.sub(r"\r\n|[\r\f]", "\n", text))
