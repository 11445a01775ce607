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
    "full name without its firm": (
        "[Ada Lee of Varnel]1 came. [She]1 sat.",
        "Ada Lee of Varnel came. Ada Lee sat.",
    ),
    "name cut after a particle": (
        "Joris van der [Meel]1 came. [He]1 sat.",
        "Joris van der Meel came. Joris van der Meel sat.",
    ),
    "firm without its place": (
        "Ada joined [Varnel Ltd in Leeds]1. [It]1 is growing.",
        "Ada joined Varnel Ltd in Leeds. Varnel Ltd is growing.",
    ),
    "bare object of a deed": (
        "Ada bought [apples]1. Bo ate [them]1.",
        "Ada bought apples. Bo ate the apples.",
    ),
    "bare mass noun": (
        "Ada bought [milk]1. Bo drank [it]1.",
        "Ada bought milk. Bo drank the milk.",
    ),
    "bare object of a habit": (
        "Ada likes [apples]1. Bo hates [them]1.",
        "Ada likes apples. Bo hates apples.",
    ),
    "them all": ("[The guests]1 came. I met [them]1 all.", "The guests came. I met them all."),
    "the two of them": (
        "[The kids]1 woke. The two of [them]1 ran.",
        "The kids woke. The two of them ran.",
    ),
    "he who": ("[Tom]1 left. [He]1 who waits is lost.", "Tom left. He who waits is lost."),
    "capital of a role": (
        "See Annex C. [Customer]1 must pay [its]1 invoices monthly.",
        "See Annex C. Customer must pay Customer's invoices monthly.",
    ),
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
    "quantifier": ("[Many guests]1 left. [They]1 ran.", "Many guests left. The guests ran."),
    "numeral": ("[Two men]1 came. Bo fed [them]1.", "Two men came. Bo fed the two men."),
    "possessive of a long description": (
        "[The output from the pumps]1 lost [its]1 value.",
        "The output from the pumps lost the output's value.",
    ),
    "name within a compound": (
        "[Quillo]1 runs. [Quillo]1 wraps [Quillo APIs]1. [Quillo]1 says [it]1 is fast.",
        "Quillo runs. Quillo wraps Quillo APIs. Quillo says Quillo is fast.",
    ),
    "full name first": (
        "[Norvale Shipping]1 grew. [Norvale]1 hired. [Norvale]1 said [it]1 was busy.",
        "Norvale Shipping grew. Norvale hired. Norvale said Norvale Shipping was busy.",
    ),
    "common word at a sentence's start": (
        "[Package authors]1 name [their]1 package.",
        "Package authors name package authors' package.",
    ),
    "name without its role": (
        "[Chairman Ada Lee]1 spoke. [Ada Lee]1 said [she]1 was glad.",
        "Chairman Ada Lee spoke. Ada Lee said Ada Lee was glad.",
    ),
    "name that explains its own pronoun": (
        "[[Otto]1 and [his]1 wife]2 left. [They]2 ran.",
        "Otto and Otto's wife left. Otto and his wife ran.",
    ),
    "name with a stop": (
        "[Acme Inc.]1 failed, and Bo bought [it]1.",
        "Acme Inc. failed, and Bo bought Acme Inc.",
    ),
    "all": ("[All the guests]1 left. [They]1 all ran.", "All the guests left. The guests all ran."),
    "heading": (
        "[Stream]1\n\nBo opened [the stream]1 and read [it]1.",
        "Stream\n\nBo opened the stream and read the stream.",
    ),
    "gift to another": ("[Ada]1 gave [her]1 book to Bo.", "Ada gave Ada's book to Bo."),
    "a firm that speaks": (
        "[Varnel]1 grew. However, [it]1 said sales would fall.",
        "Varnel grew. However, Varnel said sales would fall.",
    ),
    "details are told once": (
        "[A man with a bad cough]1 came in. [He]1 sat down.",
        "A man with a bad cough came in. The man sat down.",
    ),
    "what says which one stays": (
        "Bo found [a map of the coast]1 and sold [it]1.",
        "Bo found a map of the coast and sold the map of the coast.",
    ),
    "mention that ends inside a name": (
        "[Anna van]1 Dijk left. [He]1 was late.",
        "Anna van Dijk left. Anna van Dijk was late.",
    ),
    "shared surname": (
        "[Dr.]1 and [Mrs. Ada Holm]2 came. [He]1 thanked [her]2.",
        "Dr. and Mrs. Ada Holm came. Dr. Holm thanked Mrs. Ada Holm.",
    ),
    "owner in a name": (
        "[Moore's Law]1 held. [It]1 may end.",
        "Moore's Law held. Moore's Law may end.",
    ),
    "partitive": (
        "[Tourists]1 came. Most of [them]1 left, and Bo missed [them]1.",
        "Tourists came. Most of the tourists left, and Bo missed tourists.",
    ),
    "epithet": ("[Poor Jane]1 fell, and [she]1 cried.", "Poor Jane fell, and Jane cried."),
}

GRAMMAR = {
    "[Ada]1 left. [She]1's late.": "Ada is late.",
    "[Ada]1 left. [She]1’s already sold the boat.": "Ada has already sold the boat.",
    "[The book]1 came. [It]1's written in French.": "The book is written in French.",
    "[The book]1 came. [It]1's been sold.": "The book has been sold.",
    "[Bo]1 left. [He]1'd rather walk.": "Bo would rather walk.",
    "[Bo]1 left. [He]1'd never seen snow.": "Bo had never seen snow.",
    "[Bo]1 left. [He]1'll return.": "Bo will return.",
    "[The welders]1 left. [They]1're tired.": "The welders are tired.",
    "[The welders]1 left. [They]1've eaten.": "The welders have eaten.",
    "[The welders]1 left. [THEY]1'RE TIRED.": "THE WELDERS ARE TIRED.",
    "[Varnel]1 grew. [They]1're hiring.": "Varnel is hiring.",
    "[Varnel]1 grew. [They]1 often borrow money and then lend it.": (
        "Varnel often borrows money and then lends it."
    ),
    "[Varnel]1 grew. [They]1 don't pay or hire.": "Varnel doesn't pay or hire.",
    "[Varnel]1 grew. [They]1 were sold but have survived.": "Varnel was sold but has survived.",
    "[The board]1 met. [They]1've approved the plan and want changes.": (
        "The board has approved the plan and wants changes."
    ),
    "[The law]1 changed. [It]1 says that we must pay.": "The law says that we must pay.",
    "[Varnel]1 grew. [They]1 can try and fail.": "Varnel can try and fail.",
    "[Varnel]1 grew. Are [they]1 hiring?": "Is Varnel hiring?",
    "[Varnel]1 grew. Let [them]1 go.": "Let Varnel go.",
    "[The user]1 left. [They]1 carry a key.": "The user carries a key.",
    "[The user]1 left. [They]1 wish to stay.": "The user wishes to stay.",
    "[The police]1 came. [They]1 are here.": "The police are here.",
}

LEFT_ALONE = {
    "no name": "[She]1 sold [her]1 boat.",
    "first person": '"[I]1 am tired," said [Emma]1.',
    "reflexive": "[Nina]1 cut [herself]1.",
    "quantified": "[Every student]1 must bring [their]1 pencil.",
    "quantified within a named chain": "[Varnel]1 signed. [Each Party]1 is told what [it]1 owes.",
    "neither": "Neither [Party]1 may say what [it]1 paid.",
    "title without a name": "Bo wrote to [Mr.]1 [He]1 never answered.",
    "someone": "[Someone]1 left [their]1 umbrella.",
    "names that hold each other": "[[His]2 wife]1 met [[her]1 husband]2.",
    "descriptions": "[Ada]1 left. [The writer]1 was tired.",
    "title": "[Oskar Lindt]1 wrote the novel The Miller and [His]1 Shadow.",
    "quoted title": '[Ada]1 recorded the song "[She]1 Walks Alone".',
    "style of address": "[The queen]1 came. [Her]1 Majesty sat down.",
    "pronoun tag": "[Nora Vell]1 ([she]1/[her]1) leads the team.",
    "pronoun tag with commas": "[Bo Lind]1 ([he]1, [him]1, [his]1) leads the team.",
    "stated pronouns": "[Sam]1 joined. Sam's pronouns are [they]1 and [them]1.",
    "either gender": "[The tenant]1 pays if [he]1 or [she]1 stays.",
    "quoted word": '[The ship]1 is never called "[it]1" by sailors.',
    "later clause": "[The appeal]1 was withdrawn. [It]1 may be that the judge was ill.",
    "later infinitive": "[The pump]1 broke. [It]1 is hard to find parts.",
    "cleft": "[The bell]1 rang. [It]1 was Ada who pulled the rope.",
    "impersonal verb": "[The law]1 changed. [It]1 does not follow that we must pay.",
    "clause after a gerund": "[The firm]1 grew. [It]1 is worth noting that sales fell.",
    "advice": "[The package]1 is new. [It]1 is strongly recommended to pin versions.",
    "judged infinitive": '[The project]1 makes [it]1 "easy" for users to err.',
    "on its own": "[The script]1 cannot run on [its]1 own.",
    "bound by another subject": "[The firms]1 met. Each user has [their]1 own group.",
    "recipient or owner": "[Mara]1 left. Tom Ray gave [her]1 flowers.",
    "label": "[Warning]1: Bo may burn [it]1.",
    "dislocated": "[Tom]1, [he]1 is nice.",
    "clause that explains the subject": "[The gain]1 is that [it]1 can be used freely.",
    "idiom": "[The trip]1 was long but worth [it]1.",
    "tag question": "[The pump]1 is new, isn't [it]1?",
    "plural reflexive": "[Varnel]1 grew. [They]1 pride themselves on service.",
    "floating quantifier": "[The team]1 left. [They]1 all ran.",
    "another speaker's father": '"[My father]1 is ill," said Ada. Bo visited [him]1.',
}


@pytest.mark.parametrize(("marked", "expected"), CASES.values(), ids=CASES)
def test_pronouns_become_names(marked, expected):
    assert scripted(marked).resolved_text() == expected


@pytest.mark.parametrize(("marked", "ending"), GRAMMAR.items(), ids=GRAMMAR.values())
def test_contractions_are_expanded_and_verbs_agree(marked, ending):
    assert scripted(marked).resolved_text().partition(". ")[2] == ending


@pytest.mark.parametrize("marked", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_what_a_name_would_spoil_is_left(marked):
    result = scripted(marked)
    assert result.clusters
    assert result.resolved_text() == result.text


def test_each_chain_has_its_name_or_none():
    result = scripted("[The dog]1 saw [him]2. [It]1 bit [him]2.")
    assert result.names == [entity.name for entity in result.entities] == ["the dog", None]


def test_an_entity_has_its_aliases_mentions_and_pronouns():
    result = scripted(
        "[The chemist]1 spoke. [Poor Marie]1 was tired. [Marie Curie]1 took [her]1 coat, and "
        "[Curie]1 said [she]1 missed [her]1 bed. [Curie]1 left."
    )
    (entity,) = result.entities
    assert (entity.name, entity.aliases) == ("Marie Curie", ["Curie", "Marie", "the chemist"])
    assert (entity.pronouns, entity.mentions) == (["her", "she"], result.clusters[0])
    record = entity.to_dict()
    assert (record["count"], record["mentions"][0]) == (8, [0, 11])
