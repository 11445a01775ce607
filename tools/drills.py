"""Short training documents for the bundled model, made from the patterns in drills.txt."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from corefkit.document import Document, Span
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise

PATTERNS = Path(__file__).with_name("drills.txt")
_SLOT = re.compile(r"\b(?!I\b)[A-Z]+\b(?! ROLE)")
_MARK = re.compile(r"\[(\d) |\]")

_WORDS = {
    "MET": "met,called,visited,thanked,greeted,helped,followed,interviewed,warned,noticed",
    "VERBED": "cleaned,dropped,sold,packed,checked,found,moved,painted,returned,carried",
    "REFLECTED": "introduced,blamed,washed,injured,excused,defended,surprised",
    "DID": "left early,made some tea,sat down,went to bed,studied law,ordered a salad,took a taxi,"
    "wrote a note,started to laugh,worked late",
    "MOOD": "glad,late,nervous,busy,angry,ready,proud,ill",
    "EASY": "easy,difficult,impossible,harder,necessary",
    "WHERE": "at the harbour,in the kitchen,near the school,by the gate,in the yard,upstairs",
    "WHEN": "yesterday,on Friday,last year,after lunch,in March,that evening,the next day",
    "PLACE": "Oslo,Chicago,Kenya,Glasgow,Peru,Madrid,the coast",
    "THING": "jacket,ladder,phone,basket,ticket,guitar,notebook,van,mirror,suitcase",
    "THINGS": "boxes,tools,chairs,coats,bottles,photos,plates,blankets",
    "DEVICE": "oven,computer,pump,heater,camera,engine,system,robot",
    "VENUE": "hotel,farm,restaurant,garage,clinic,studio,theatre",
    "ANIMAL": "horse,cat,goat,puppy,rabbit,parrot",
    "PEOPLE": "visitors,soldiers,twins,neighbours,pupils,dancers,miners,women",
    "ORG": "the firm,the bank,Nokia,the university,Boeing,the club,the agency",
    "ROLE": "driver,teacher,lawyer,patient,pilot,tenant,nurse,mechanic,secretary,judge,cleaner",
    "SURNAME": "Hughes,Tanaka,Moreno,Schmidt,Nwosu,Kowalski,Singh,Baker",
}
_GENDERS = [
    {
        "name": "Julie,Olga,Rosa,Mei,Amina,Hazel,Ingrid,Leila,Ruth,Carmen,Joyce,Naomi,Beth,Sonia",
        "noun": "woman,girl,widow,princess,hostess,nun,landlady,spokeswoman",
        "kin": "mother,daughter,aunt,niece,wife,grandmother",
        "title": "Ms.,Mrs.",
        "pronouns": "she her her herself",
    },
    {
        "name": "Simon,Ivan,Hugo,Omar,Kenji,Walter,Felix,Ravi,Luis,Colin,Arthur,Noah,Greg,Marco",
        "noun": "man,boy,monk,prince,waiter,salesman,landlord,spokesman",
        "kin": "father,son,uncle,nephew,husband,grandfather",
        "title": "Mr.",
        "pronouns": "he him his himself",
    },
]


def drills(copies: int, seed: int = 0) -> Iterator[Document]:
    """Each pattern several times, with the two genders taking turns in each part."""
    chance = random.Random(seed)
    lines = PATTERNS.read_text(encoding="utf-8").splitlines()
    for number, pattern in enumerate(line for line in lines if line and line[0] != "#"):
        for copy in range(copies):
            own, other = _GENDERS[copy % 2], _GENDERS[1 - copy % 2]
            yield _document(f"drill-{number}-{copy}", _fill(pattern, own, other, chance))


def _fill(pattern: str, own: dict[str, str], other: dict[str, str], chance: random.Random) -> str:
    def pick(listed: str) -> str:
        return chance.choice(listed.split(","))

    def person(gender: dict[str, str], names: list[str]) -> str:
        name, surname = names.pop(), pick(_WORDS["SURNAME"])
        described = [f"{name} {surname}", f"{pick(gender['title'])} {surname}"]
        return chance.choice([name, name, name, *described, f"the {pick(gender['noun'])}"])

    names = [chance.sample(gender["name"].split(","), 3) for gender in (own, other)]
    values = {slot: pick(listed) for slot, listed in _WORDS.items()}
    values |= {"A": person(own, names[0]), "C": names[0].pop(), "B": person(other, names[1])}
    values["ANY"] = chance.choice([values["A"], f"the {values['ROLE']}"])
    values["KIN"] = pick(own["kin"])
    values |= zip(("HE", "HIM", "HIS", "SELF"), own["pronouns"].split(), strict=True)
    values |= zip(("SHE", "HER", "HERS", "HERSELF"), other["pronouns"].split(), strict=True)
    text = _SLOT.sub(lambda slot: values[slot.group()], pattern)
    text = re.sub(r"\b([Aa]) (?=[aeio])(?!one)", r"\1n ", text)
    opening = r"((?:^|[a-z\]][.] )(?:\[\d )*)([a-z])"
    return re.sub(opening, lambda found: found[1] + found[2].upper(), text)


def _document(name: str, marked: str) -> Document:
    text, opened, position = "", [], 0
    characters: dict[str, list[Span]] = {}
    for mark in _MARK.finditer(marked):
        text, position = text + marked[position : mark.start()], mark.end()
        if mark[1]:
            opened.append((mark[1], len(text)))
        else:
            chain, start = opened.pop()
            characters.setdefault(chain, []).append((start, len(text)))
    document = tokenise(load_pipeline(), text + marked[position:], name)
    first = {start: word for word, (start, _) in enumerate(document.offsets or [])}
    last = {end: word for word, (_, end) in enumerate(document.offsets or [])}
    chains = [[(first[start], last[end] + 1) for start, end in one] for one in characters.values()]
    return document.with_chains(chain for chain in chains if len(chain) > 1)
