"""A result for a terminal: its text with the chains in brackets and colour, or its entities."""

from collections.abc import Sequence

from corefkit.document import Document
from corefkit.progress import printable
from corefkit.report.pages import in_text_order, pieces
from corefkit.rewriting.edits import Entity

# The terminal's own colours, which its theme keeps readable: plain ones, then bold ones.
_STYLES = [f"{weight};{colour}" for weight in (0, 1) for colour in (36, 33, 35, 32, 34, 31)]
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def render(document: Document, entities: Sequence[Entity], *, colour: bool, heading: bool) -> str:
    """`[Ada]₁ sold [her]₁ boat.` The numbers tell chains apart where the colours do not."""

    def style(code: str) -> str:
        return f"\x1b[{code}m" if colour else ""

    marked = in_text_order([entity.mentions for entity in entities])
    shown = [f"{style('1')}# {printable(document.name)}{style('0')}\n"] if heading else []
    styles = ["0"]
    for piece in pieces(document.text or "", marked):
        if isinstance(piece, str):
            shown.append(printable(piece))
        elif piece.opens:
            styles.append(_STYLES[marked[piece.number].chain % len(_STYLES)])
            shown.append(f"{style(styles[-1])}[")
        else:
            styles.pop()
            label = str(marked[piece.number].chain + 1).translate(_SUBSCRIPTS)
            shown.append(f"]{label}{style(styles[-1])}")
    return "".join(shown).rstrip("\n") + ("\n\n" if heading else "\n")


def entity_list(document: Document, entities: Sequence[Entity], *, heading: bool) -> str:
    """A line for each entity, the most mentioned first: `  12  Ada Pell; also Ada (she, her)`."""
    lines = [f"# {document.name}"] if heading else []
    for entity in sorted(entities, key=lambda entity: -len(entity.mentions)):
        aliases = f"; also {', '.join(entity.aliases)}" if entity.aliases else ""
        pronouns = f" ({', '.join(entity.pronouns)})" if entity.pronouns else ""
        described = " ".join(f"{entity.name or '(no name)'}{aliases}{pronouns}".split())
        lines.append(f"{len(entity.mentions):4}  {described}")
    return printable("".join(f"{line}\n" for line in lines) + "\n" * heading)
