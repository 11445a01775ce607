"""From chains to entities, to who says each quotation, and to the sites where names could stand."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.english.cast import Cast
from corefkit.english.dialogue import NOBODY, Dialogue, Opening
from corefkit.english.lexicon import PRONOUNS, QUOTATION_MARKS, words
from corefkit.english.pleonastic import is_pleonastic
from corefkit.english.speakers import attribute
from corefkit.linking.constraints import known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Form, Mentions, Role
from corefkit.reading.prose import Prose
from corefkit.reading.speakers import is_role
from corefkit.rewriting import grammar
from corefkit.rewriting.edits import Entity, Quotation, Site, Sites, Wording
from corefkit.rewriting.grammar import SUBJECTS
from corefkit.rewriting.naming import Naming, Rank, is_quantified, namings_of, voice_of
from corefkit.rewriting.probabilities import Calibration, Inputs, Walk, choose, in_force, steps_of
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import noun_supersenses

_DEFINITE = words("the this that these those")
_DISTRIBUTIVES = words("each every either neither everyone everybody anyone nobody whoever")
_SEPARATORS = words("/ , and or")
_GIVING = words("give gives gave given giving send sends sent offer offers offered lend lends lent")
_IDIOMS = {("worth", ""), ("do", ""), ("doing", ""), ("done", ""), ("when", "comes")}
"""The words before and after an "it" for which no name is good English. "" is any word."""
_SURE_SPEAKER = 0.8
"""The least probability at which a quotation is given a speaker. A wrong one costs more."""


class Target(NamedTuple):
    """A mention that a name could replace, with the namings that suit it."""

    row: int
    kind: str
    """One of `KINDS`."""
    chain: int
    namings: Sequence[Naming]
    inputs: Sequence[Inputs]
    """One for each naming. There are none for the "I" of a given speaker, which is certain."""


def mention_at(document: Document, span: Span, head: int) -> Mention:
    """These words as a mention, with their characters in the document's text."""
    text, offsets = document.text or "", document.offsets or []
    if span[0] == span[1]:  # A zero, which has no characters.
        return Mention(*span, "", *[offsets[head][0]] * 3)
    first, last = offsets[span[0]][0], offsets[span[1] - 1][1]
    return Mention(*span, text[first:last], first, last, offsets[head][0])


class Rewriter:
    """`made` has a mention for each row of the table, if the caller has been given them already."""

    def __init__(
        self,
        prose: Prose,
        resolution: Resolution,
        calibration: Calibration | None = None,
        made: Sequence[Mention] = (),
    ) -> None:
        self._prose, self._made = prose, dict(enumerate(made))
        self._calibration = calibration = in_force(calibration, resolution)
        self._mentions = mentions = resolution.mentions
        self._tokens = mentions.tokens
        self._chains = [[mentions.row_of_span[span] for span in one] for one in resolution.chains]
        self._entity_count = len(self._chains)
        if self._tokens.speakers:  # A speaker's name explains even an "I" that is in no chain.
            alone = set(range(len(mentions))).difference(*self._chains)
            self._chains += [[row] for row in sorted(alone) if mentions.own_speaker[row]]
        known = mentions.once(known_rows)
        self._namings = [namings_of(mentions, rows, known) for rows in self._chains]
        self.targets = sorted(self._targets(resolution))
        self._choices = [(one, *choose(one.inputs, calibration)) for one in self.targets]
        sure = {
            mentions.heads[target.row]: target.namings[best]
            for target, best, chances in self._choices
            if target.kind == "pronouns" and chances[best] >= calibration["threshold"]
        }
        self._speller = grammar.Speller(prose, mentions, sure)
        self._wordings: dict[Naming, Wording | None] = {}

    def mention(self, row: int) -> Mention:
        if row not in self._made:
            start, end, head = self._mentions.found[row]
            self._made[row] = mention_at(self._prose.document, (start, end), head)
        return self._made[row]

    def entities(self) -> list[Entity]:
        count = self._entity_count
        return list(map(self._entity, self._chains[:count], self._namings[:count]))

    def quotations(self, entities: Sequence[Entity]) -> list[Quotation]:
        """Each quotation of speech, with its speaker among the `entities` where that is sure."""
        mentions, text = self._mentions, self._prose.document.text or ""
        found: list[Quotation] = []
        if not mentions.once(Dialogue).turns:
            return found
        speakers: dict[int, Entity | None] = {NOBODY: None}
        speakers |= {rows[0]: one for rows, one in zip(self._chains, entities, strict=False)}
        for turn, (row, probability), _ in attribute(mentions, self._first_rows):
            if row not in speakers:  # The "Ada" of "said Ada" may be in no chain.
                namings = namings_of(mentions, [row], {})
                speakers[row] = self._entity([row], namings) if namings else None
            speaker = speakers[row] if probability >= _SURE_SPEAKER else None
            if not speaker and turn.opening is Opening.SPEECH_TAG and turn.speaker == NOBODY:
                speaker = found[-1].speaker  # Only the last one's tag stands between the two.
            for one in turn.quotations:
                first, last = self._characters(one.start, one.end)
                found.append(Quotation(one.start, one.end, text[first:last], first, last, speaker))
        return found

    def sites(self) -> Sites:
        sites = [site for choice in self._choices if (site := self.site(*choice))]
        apostrophe, threshold = self._speller.apostrophe, self._calibration["threshold"]
        return Sites(sites, apostrophe, self._prose.markup, threshold)

    def site(self, target: Target, best: int, chances: Sequence[float]) -> Site | None:
        """None if the name cannot stand there without breaking the grammar or the markup."""
        tokens, naming = self._tokens, target.namings[best]
        start, end, head = self._mentions.found[target.row]
        verbs: dict[int, str] | None = {}
        if target.kind == "descriptions":
            owns = end > head + 1
        else:
            start, end, owns = head, head + 1, grammar.is_possessive(tokens, head)
            if not owns:
                verbs = grammar.verb_changes(self._prose, tokens, head, naming.is_plural)
        wording = self._wording(naming)
        if verbs is None or wording is None or not self._prose.can_replace(start, end):
            return None
        is_bare = not naming.given and grammar.is_bare_plural(tokens, naming.phrases[0])
        is_share = is_bare and not owns and grammar.is_partitive(tokens, start)
        if is_share or (not naming.given and grammar.is_introduced(tokens, naming.phrases[0])):
            full, short, owner = (f"the {name.removeprefix('the ')}" for name in wording[:3])
            wording = wording._replace(full=full, short=short, owner=owner)
        has_name = target.namings[0] is self._namings[target.chain][0]
        return Site(
            *self._characters(start, end),
            kind=target.kind,
            entity=target.chain if target.chain < self._entity_count else None,
            wording=wording,
            probability=chances[best],
            name_probability=chances[0] if has_name or not target.inputs else 0.0,
            named_at=self._named_at(target, naming),
            quoted=bool(self._mentions.quote_turn[target.row]),
            possessive=owns,
            case=self._case(start),
            before_stop=tokens.words[end : end + 1] == ["."],
            verbs=tuple((*self._characters(word), text) for word, text in verbs.items()),
        )

    def _targets(self, resolution: Resolution) -> Iterator[Target]:
        mentions, steps = self._mentions, steps_of(resolution)
        for chain, (rows, namings) in enumerate(zip(self._chains, self._namings, strict=True)):
            if not (kinds := dict(self._kinds(rows, namings[0])) if namings else {}):
                continue
            walk = Walk(mentions, steps, rows, namings)
            for row, kind in kinds.items():
                name, own = namings[0], walk.naming_of.get(row)
                if kind == "descriptions":
                    options = [name] if own is None or own.rank < name.rank else []
                elif own:
                    yield Target(row, kind, chain, [own], [])
                    continue
                else:
                    options = walk.options(row)
                if options := [naming for naming in options if self._suits(naming, row)]:
                    inputs = [walk.inputs(row, naming) for naming in options]
                    yield Target(row, kind, chain, options, inputs)

    def _kinds(self, rows: Sequence[int], name: Naming) -> Iterator[tuple[int, str]]:
        """The rows of a chain that may be replaced, each with its one of `KINDS`."""
        mentions, tokens, is_bound = self._mentions, self._tokens, False
        for row in rows:
            start, end, head = mentions.found[row]
            if not mentions.is_pronoun[row]:
                # What follows "each Party" is bound by it, whatever else the chain holds.
                is_bound = is_quantified(tokens, head)
                if name.rank > Rank.DESCRIPTION and _is_plain_description(mentions, row):
                    yield row, "descriptions"
                continue
            pronoun = PRONOUNS[tokens.lower[head]]
            is_clear = pronoun.form == Form.REFLEXIVE or pronoun.lemma == "we"
            if is_clear or _is_exempt(self._prose, tokens, head):
                continue
            if pronoun.person < 3:
                yield row, "speakers"
            elif pronoun.form != Form.DEMONSTRATIVE and not is_bound:
                yield row, "pronouns"
            elif end - start == 1 and not is_bound:
                yield row, "demonstratives"

    def _suits(self, naming: Naming, row: int) -> bool:
        mentions, lemma = self._mentions, self._mentions.head_lemma[row]
        if naming.voice and naming.voice != voice_of(mentions, row):
            return False
        before = bisect_left(naming.written_rows, row)
        if before and _would_be_repeated(mentions, naming.written_rows[before - 1], row):
            return False
        if lemma not in ("i", "you") and (label := self._labels.get(naming)):
            # Only a named person's label is what others call the speaker, and only by he or she.
            return lemma in ("he", "she") and not is_role(label)
        is_code = not naming.given and naming.phrases[0].head in self._prose.literals
        if is_code and lemma in ("i", "you", "he", "she"):
            return False
        is_one = lemma in ("i", "he", "she", "it")
        return not (is_one and naming.rank == Rank.DESCRIPTION and naming.is_plural)

    @cached_property
    def _labels(self) -> dict[Naming, str]:
        """The namings that are a speaker's role, or that the text has only as a speaker's label."""
        labels = {}
        for naming in (one for chain in self._namings for one in chain if self._tokens.speakers):
            speakers = self._mentions.own_speaker[naming.rows].tolist()
            if (label := max(speakers)) and (all(speakers) or is_role(label)):
                labels[naming] = label
        return labels

    def _wording(self, naming: Naming) -> Wording | None:
        if naming not in self._wordings:
            source = self.mention(naming.phrases[0].row) if naming.phrases else None
            self._wordings[naming] = self._speller.wording(naming, source)
        return self._wordings[naming]

    def _named_at(self, target: Target, chosen: Naming) -> int:
        latest = -1
        for naming in {chosen, *self._proper_namings[target.chain]}:
            if before := bisect_left(naming.written_rows, target.row):
                latest = max(latest, self.mention(naming.written_rows[before - 1]).start_char)
        return latest

    @cached_property
    def _proper_namings(self) -> list[list[Naming]]:
        return [[one for one in chain if one.rank == Rank.PROPER] for chain in self._namings]

    def _case(self, word: int) -> str:
        written = self._tokens.words[word]
        if written == "I":
            return "capital" * grammar.opens_sentence(self._tokens, word)
        return "upper" if written.isupper() else "capital" * written[0].isupper()

    def _characters(self, start: int, end: int | None = None) -> Span:
        offsets = self._prose.document.offsets or []
        return offsets[start][0], offsets[(end or start + 1) - 1][1]

    @cached_property
    def _first_rows(self) -> list[int]:
        """Each row's entity, as the first row of its chain."""
        first = {row: rows[0] for rows in self._chains for row in rows}
        return [first.get(row, row) for row in range(len(self._mentions))]

    @cached_property
    def _entity_kinds(self) -> list[str | None]:
        return self._mentions.once(Cast).kinds(self._first_rows)

    def _entity(self, rows: Sequence[int], namings: Sequence[Naming]) -> Entity:
        mentions = self._mentions
        name = self._speller.name(namings[0]) if namings else None
        uses = Counter(
            mentions.head_word[row]
            for row in rows
            if mentions.is_pronoun[row] and mentions.form.item(row) != Form.DEMONSTRATIVE
        )
        aliases, pronouns = self._speller.aliases(namings, name), dict(uses.most_common())
        kind, proper = self._entity_kinds[rows[0]], self._speller.proper_names(namings)
        return Entity(name, aliases, list(map(self.mention, rows)), list(pronouns), kind, proper)


def _would_be_repeated(mentions: Mentions, name: int, row: int) -> bool:
    """As in "Tom, Tom is nice" and "The trouble is that the trouble leaks"."""
    tokens = mentions.tokens
    (_, end, head), word = mentions.found[name], mentions.heads[row]
    if not mentions.is_pronoun[row] or tokens.deps[word] not in SUBJECTS:
        return False
    verb, clause = tokens.heads[head], tokens.heads[word]
    if verb == clause and tokens.words[end:word] in ([], [","]):
        return True
    explains = tokens.deps[clause] == "ccomp" and tokens.heads[clause] == verb < clause
    return explains and tokens.deps[head] == "nsubj" and tokens.lower[verb] in ("is", "was", "'s")


def _is_plain_description(mentions: Mentions, row: int) -> bool:
    """Such as "the company" or "the firm's", but not "the leader" in "Varnel is the leader"."""
    tokens = mentions.tokens
    start, end, head = mentions.found[row]
    return (
        tokens.lower[start] in _DEFINITE
        and end - (tokens.tags[end - 1] == "POS") == head + 1
        and all(word.isalpha() or word == "-" for word in tokens.words[start : head + 1])
        and not any(tag.startswith("PRP") for tag in tokens.tags[start:end])
        and mentions.role.item(row) not in (Role.PREDICATE, Role.APPOSITIVE, Role.MODIFIER)
        and tokens.child(head, "appos", "relcl") is None
    )


def _is_exempt(prose: Prose, tokens: Tokens, word: int) -> bool:
    """Whether the pronoun is left alone, whatever chain it is in."""
    return (
        is_pleonastic(tokens, word)
        or _has_quantified_subject(tokens, word)
        or _is_in_title(tokens, word)
        or _is_only_mentioned(prose, tokens, word)
        or _is_in_fixed_phrase(tokens, word)
        or _is_modified(tokens, word)
    )


def _at(tokens: Tokens, word: int) -> str:
    return tokens.lower[word] if 0 <= word < len(tokens) else ""


def _has_quantified_subject(tokens: Tokens, word: int) -> bool:
    """As in "each user has their own group", whatever else the system has linked it to."""
    if tokens.lower[word] not in ("their", "his", "its"):
        return False
    verb = word
    while tokens.heads[verb] != verb:
        verb = tokens.heads[verb]
        if (subject := tokens.child(verb, *SUBJECTS)) is not None and subject < word:
            return tokens.lower[tokens.left[subject]] in _DISTRIBUTIVES
    return False


def _is_modified(tokens: Tokens, word: int) -> bool:
    """As in "them all", "the two of them" and "he who hesitates", where no noun can stand."""
    following = _at(tokens, word + 1)
    if tokens.lower[word] != "them":
        return following == "who" and tokens.lower[word] in ("he", "she", "they")
    is_counted = [_at(tokens, word - 3), _at(tokens, word - 1)] == ["the", "of"]
    return following in ("all", "both", "each") or (is_counted and tokens.tags[word - 2] == "CD")


def _is_in_title(tokens: Tokens, word: int) -> bool:
    """As in "The Miller and His Shadow", "She Walks Alone" and "Her Majesty"."""
    written, governor = tokens.words[word], tokens.heads[word]
    if written.istitle() and written != "I" and not grammar.opens_sentence(tokens, word):
        # After a symbol or a number, the parser may have missed the start of a sentence.
        return tokens.words[word - 1][-1].isalpha() or tokens.words[word - 1] == ","
    if written.istitle() and governor > word and tokens.words[governor].istitle():
        is_common = tokens.lower[governor].removesuffix("s") in noun_supersenses()
        if tokens.deps[word] != "poss" or (is_common and governor == word + 1):
            return tokens.deps[word] in ("poss", *SUBJECTS, "compound", "nmod")
    return False


def _is_only_mentioned(prose: Prose, tokens: Tokens, word: int) -> bool:
    """As in "s/he", "he-goat", "(she, her)", "he or she", "pronouns: they" and a quoted "it"."""
    for mark in (word - 1, word + 1):
        is_hyphen = _at(tokens, mark) == "-" and tokens.tags[mark] != ":"  # ":" tags a dash.
        if is_hyphen and _at(tokens, mark + 1).isalnum() and not prose.space_before(mark + 1):
            return not prose.space_before(mark)
    start, end = word, word + 1
    while _at(tokens, start - 1) in _SEPARATORS and _at(tokens, start - 2) in PRONOUNS:
        start -= 2
    while _at(tokens, end) in _SEPARATORS and _at(tokens, end + 1) in PRONOUNS:
        end += 2
    before, after, listed = _at(tokens, start - 1), _at(tokens, end), tokens.lower[start:end]
    if "/" in (before, *listed, after) or before + after in ("()", "[]"):
        return True
    if "or" in listed and {"he", "she"} <= {PRONOUNS[one].lemma for one in listed[::2]}:
        return True
    if before in QUOTATION_MARKS:
        return _at(tokens, end + (after in (",", "."))) in QUOTATION_MARKS
    introduction = _at(tokens, start - 2) if before in (":", "is", "are") else ""
    return introduction.startswith("pronoun") or (len(listed) > 1 and after.startswith("pronoun"))


def _is_in_fixed_phrase(tokens: Tokens, word: int) -> bool:
    """As in "isn't it?", "thank you", "on their own", "gave her flowers" and "worth it"."""
    before, after = _at(tokens, word - 1), _at(tokens, word + 1)
    verb = word - 1 - (before == "n't")
    if _at(tokens, verb - 1) == "," and after in ("?", "."):
        return tokens.tags[verb] in ("VBZ", "VBP", "VBD", "MD")
    if tokens.lower[word] == "you" and before in ("thank", "see", "bless", "mind"):
        return tokens.child(word - 1, "nsubj", "aux") is None
    if after == "own" and before in ("on", "of"):
        return _at(tokens, word + 2) == "accord" or tokens.deps[word + 1] != "amod"
    if tokens.lower[word] == "her" and before in _GIVING and tokens.deps[word] == "poss":
        # In "he gave her flowers", the parser takes her for their owner, which she may not be.
        return tokens.child(word - 1, "dative", "prep", "prt") is None
    return tokens.lower[word] == "it" and bool({(before, after), (before, "")} & _IDIOMS)
