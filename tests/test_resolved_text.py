import pytest
from scripted import scripted

CASES = {
    "possessive": ("[Ada]1 sold [her]1 boat.", "Ada sold Ada's boat."),
    "object her": ("[Ada]1 left, and Bo followed [her]1.", "Ada left, and Bo followed Ada."),
    "absolute possessive": ("[Ada]1 said the boat was [hers]1.", "Ada said the boat was Ada's."),
    "plural in s": (
        "[The sailors]1 mended [their]1 nets.",
        "The sailors mended the sailors' nets.",
    ),
    "other plural": ("[The men]1 lost [their]1 way.", "The men lost the men's way."),
    "name in s": ("[James]1 lost [his]1 hat.", "James lost James's hat."),
    "possessive name": (
        "[Ada's]1 boat sank, so [she]1 sold [her]1 oars.",
        "Ada's boat sank, so Ada sold Ada's oars.",
    ),
    "curly apostrophes": ("[Ada]1 didn’t sell [her]1 boat.", "Ada didn’t sell Ada’s boat."),
    "capital gained": ("Bo fed [the dog]1. [It]1 slept.", "Bo fed the dog. The dog slept."),
    "capital lost": ("[Plants]1 die if [they]1 dry out.", "Plants die if plants dry out."),
    "capital of a nationality": (
        "[French farmers]1 say [they]1 need rain.",
        "French farmers say French farmers need rain.",
    ),
    "inner capital": ("We use [eBay]1. [It]1 is cheap.", "We use eBay. eBay is cheap."),
    "all capitals": ("[ANNA]1 SOLD [HER]1 OLD BOAT.", "ANNA SOLD ANNA'S OLD BOAT."),
    "indefinite": ("Bo got [a bicycle]1 and rode [it]1.", "Bo got a bicycle and rode the bicycle."),
    "name before description": (
        "[The chemist]1 spoke. [She]1 was tired, [Marie Curie]1 said. [Curie]1 left.",
        "The chemist spoke. Marie Curie was tired, Marie Curie said. Curie left.",
    ),
    "name without its description": (
        "[Poor little Alice]1 fell. [Alice]1 cried, and [she]1 got up.",
        "Poor little Alice fell. Alice cried, and Alice got up.",
    ),
    "name with its article": (
        "Under [Senate]1 rules, [the Senate]1 must vote before [it]1 adjourns.",
        "Under Senate rules, the Senate must vote before the Senate adjourns.",
    ),
    "apposition": (
        "[Ada Byron, a writer,]1 said [she]1 would come.",
        "Ada Byron, a writer, said Ada Byron would come.",
    ),
    "name in apposition": (
        "[My sister, Anna]1, said [she]1 would come.",
        "My sister, Anna, said Anna would come.",
    ),
    "own pronoun inside": (
        "[The man who lost [his]1 hat]1 said [he]1 was cold.",
        "The man who lost the man's hat said the man was cold.",
    ),
    "nested": (
        "[Lena]1 bakes. [[Her]1 son]2 helps, and [he]2 loves [his]2 job.",
        "Lena bakes. Lena's son helps, and Lena's son loves Lena's son's job.",
    ),
    "coordination": (
        "[Alice and Ben]1 left. [They]1 ran.",
        "Alice and Ben left. Alice and Ben ran.",
    ),
    "wrapped name": (
        "[William\n  Turner]1 wrote.\r\n\t[He]1  waited. ",
        "William\n  Turner wrote.\r\n\tWilliam Turner  waited. ",
    ),
    "contraction": ("[Ada]1 is late. [She]1's lost.", "Ada is late. Ada's lost."),
}

LEFT_ALONE = {
    "no name": "[She]1 sold [her]1 boat.",
    "first person": '"[I]1 am tired," said [Emma]1.',
    "reflexive": "[Nina]1 cut [herself]1.",
    "quantified": "[Every student]1 must bring [their]1 pencil.",
    "someone": "[Someone]1 left [their]1 umbrella.",
    "names that hold each other": "[[His]2 wife]1 met [[her]1 husband]2.",
    "descriptions": "[Ada]1 left. [The writer]1 was tired.",
}


@pytest.mark.parametrize(("marked", "expected"), CASES.values(), ids=CASES)
def test_pronouns_become_names(marked, expected):
    assert scripted(marked).resolved_text() == expected


@pytest.mark.parametrize("marked", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_what_a_name_would_spoil_is_left(marked):
    result = scripted(marked)
    assert result.clusters
    assert result.resolved_text() == result.text


def test_each_chain_has_its_name_or_none():
    result = scripted("[The dog]1 saw [him]2. [It]1 bit [him]2.")
    assert result.names == ["the dog", None]
