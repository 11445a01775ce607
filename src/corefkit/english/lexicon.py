"""English's closed word classes, and the few nouns that carry gender. All in lower case."""

from typing import NamedTuple

from corefkit.mentions.categories import Determiner, Form, Gender, Number
from corefkit.mentions.table import Columns

COLUMNS = Columns()
column = COLUMNS.add
"""Adds a column to those that English mentions have."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


class Pronoun(NamedTuple):
    lemma: str
    person: int
    number: Number
    gender: Gender
    form: Form


def _paradigm(
    person: int, number: Number, gender: Gender, plain: str, possessive: str, reflexive: str
) -> dict[str, Pronoun]:
    forms = {Form.POSSESSIVE: possessive, Form.REFLEXIVE: reflexive, Form.PLAIN: plain}
    return {
        word: Pronoun(plain.split()[0], person, number, gender, form)
        for form, listed in forms.items()
        for word in listed.split()
    }


_ONE, _MANY, _ANY = Number.SINGULAR, Number.PLURAL, Gender.UNKNOWN
PRONOUNS: dict[str, Pronoun] = {
    **_paradigm(1, _ONE, _ANY, "i me", "my mine", "myself"),
    **_paradigm(1, _MANY, _ANY, "we us 's", "our ours", "ourselves ourself"),
    **_paradigm(
        2,
        Number.UNKNOWN,
        _ANY,
        "you ya ye thou thee y'all",
        "your yours thy thine",
        "yourself yourselves thyself",
    ),
    **_paradigm(3, _ONE, Gender.MALE, "he him", "his", "himself"),
    **_paradigm(3, _ONE, Gender.FEMALE, "she her", "hers", "herself"),
    **_paradigm(3, _ONE, Gender.NEUTER, "it", "its", "itself"),
    **_paradigm(3, _MANY, _ANY, "they them 'em em", "their theirs", "themselves themself"),
    **{
        word: Pronoun(word, 3, _ONE, Gender.NEUTER, Form.DEMONSTRATIVE) for word in ("this", "that")
    },
    **{word: Pronoun(word, 3, _MANY, _ANY, Form.DEMONSTRATIVE) for word in ("these", "those")},
}

DETERMINERS: dict[str, Determiner] = {
    "the": Determiner.DEFINITE,
    **dict.fromkeys(words("this that these those"), Determiner.DEMONSTRATIVE),
    **dict.fromkeys(words("a an another"), Determiner.INDEFINITE),
    **dict.fromkeys(
        words("some any no every each all both many few several most much either neither such"),
        Determiner.QUANTIFIER,
    ),
}

INDEFINITE_PEOPLE = words("someone somebody anyone anybody everyone everybody nobody whoever")
NEVER_REFER = words("nothing nobody none anything lot bit example course addition fact")
PLURAL_NOUNS = words("people police men women children folk cattle feet teeth")

MALE_TITLES = words(
    "mr mister sir lord king prince duke earl count baron emperor pope father brother uncle "
    "monsieur herr signor signore señor senor don master sheikh sultan tsar viscount marquis fr"
)
FEMALE_TITLES = words(
    "mrs ms miss madam madame dame lady queen princess duchess countess baroness empress mother "
    "sister aunt auntie aunty mademoiselle mme mlle frau fraulein signora signorina señora senora "
    "senorita doña dona mistress grandma granny widow marchioness"
)
TITLES = (MALE_TITLES | FEMALE_TITLES) | words(
    "dr doctor prof professor president senator sen rep governor gov mayor judge justice general "
    "gen colonel col major captain capt lieutenant lt sergeant sgt admiral rev reverend minister "
    "prime secretary chancellor chief officer inspector detective coach bishop cousin mx squire "
    "parson deacon corporal commander constable superintendent nurse hon"
)
USUAL_TITLE = {
    variant: title
    for title, variants in {
        "mr": "mister monsieur herr signor signore senor",
        "mrs": "madame mme frau signora senora widow",
        "miss": "mademoiselle mlle signorina senorita fraulein",
        "dr": "doctor",
        "prof": "professor",
        "captain": "capt",
        "colonel": "col",
        "aunt": "auntie aunty",
    }.items()
    for variant in variants.split()
}
EPITHETS = words("poor dear dearest darling old young little good sweet honest oh o ah")
PARTICLES = words("de du da di del della van von der den la le bin ibn al el st saint")
GENERATIONS = words("jr sr ii iii iv")
NAME_SUFFIXES = GENERATIONS | words("junior senior esq phd md qc kc mp obe mbe cbe dds rn")
LINKING_WORDS = words("the of and for on in & - , 's ' de la")
"""The words of a name that its acronym leaves out."""
COMPANY_SUFFIXES = words("inc corp corporation co company ltd limited llc plc gmbh ag sa group")

MALE_NOUNS = (MALE_TITLES - words("count master don fr")) | words(
    "man boy guy gentleman lad dad daddy papa pa son husband nephew grandfather grandpa grandson "
    "boyfriend groom bridegroom widower fiancé stepfather stepson godfather monk priest friar "
    "abbot waiter hero wizard landlord businessman salesman policeman fisherman congressman "
    "spokesman chairman headmaster schoolboy fellow chap bloke dude bachelor squire knight "
    "butler footman nobleman clergyman patriarch male"
)
FEMALE_NOUNS = FEMALE_TITLES | words(
    "woman girl gal lass mom mum mommy mummy mama mamma ma daughter wife niece grandmother "
    "grandma granny granddaughter girlfriend bride widow fiancée stepmother stepdaughter auntie "
    "godmother nun abbess waitress actress hostess heiress goddess governess stewardess heroine "
    "seamstress headmistress witch landlady maid maiden housewife midwife schoolgirl ballerina "
    "matriarch matron spinster nanny female"
)

MONTHS = {
    form: number
    for number, month in enumerate(
        "january february march april may june july august september october november december".split(),  # noqa: E501, SIM905
        start=1,
    )
    for form in (month, month[:3], month[:4])
}


DOUBLE_MARKS = ("“", "”", '"', "``", "''", "«", "»")
SINGLE_MARKS = words("‘ ’ ' `")
QUOTATION_MARKS = SINGLE_MARKS.union(DOUBLE_MARKS)
OPENING_MARKS = words("“ `` « ‘ `")
"""The marks that can only open a quotation. A straight one may also close it."""
SPEECH_DASHES = words("— ― –")

SPEECH_VERBS = words(
    "say says said saying ask asks asked reply replies replied answer answers answered tell tells "
    "told cry cries cried shout shouts shouted whisper whispers whispered exclaim exclaimed add "
    "adds added adding continue continues continued remark remarked observed muttered murmured "
    "returned rejoined responded demanded inquired enquired repeated declared explain explains "
    "explained explaining state states stated stating write writes wrote writing note notes noted "
    "comment commented thought think thinks began went called insisted admitted agreed suggested "
    "announced argued recalled recalls tweeted warned sighed laughed snapped protested yelled "
    "screamed interrupted urged pleaded concluded promised complained claimed resumed retorted"
)


IRREGULAR_DEMONYMS = dict(
    entry.split(":")
    for entry in words(
        "french:france dutch:netherlands swiss:switzerland greek:greece danish:denmark "
        "dane:denmark spanish:spain spaniard:spain polish:poland pole:poland irish:ireland "
        "english:england british:britain briton:britain scottish:scotland scot:scotland "
        "welsh:wales finnish:finland finn:finland swedish:sweden swede:sweden thai:thailand "
        "norwegian:norway portuguese:portugal peruvian:peru filipino:philippines "
        "belgian:belgium lebanese:lebanon afghan:afghanistan german:germany"
    )
)
