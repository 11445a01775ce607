"""From chains to entities, and to the sites at which their names could stand."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from corefkit.document import Mention, Span
from corefkit.english.lexicon import PRONOUNS, words
from corefkit.linking.constraints import known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Form, Mentions, Role
from corefkit.reading.prose import Prose
from corefkit.rewriting.confidence import (
    UNCALIBRATED,
    Calibration,
    Inputs,
    Walk,
    probability,
    steps_of,
)
from corefkit.rewriting.edits import THRESHOLD, Site, Wording
from corefkit.rewriting.entities import Entity
from corefkit.rewriting.exemptions import is_exempt
from corefkit.rewriting.grammar import is_possessive, opens_sentence, verb_changes
from corefkit.rewriting.naming import Naming, given_speaker, namings_of, voice_of
from corefkit.rewriting.phrases import Rank
from corefkit.rewriting.spelling import Speller

_MUCH_SURER = 0.15
"""By how much another phrase of the chain must be likelier to stand in for the entity's name."""
_SURE_ENOUGH = 0.75
"""From this probability up, the entity's name is kept whatever else is likelier."""
_DEFINITE = words("the this that these those")


class Choice(NamedTuple):
    """The naming that is chosen for one mention."""

    kind: str
    chain: int
    naming: Naming
    inputs: Inputs
    probability: float
    name_probability: float


class Rewriter:
    def __init__(
        self,
        prose: Prose,
        resolution: Resolution,
        calibration: Calibration,
        made: Sequence[Mention] = (),
    ) -> None:
        self._prose, self._calibration = prose, calibration
        usual = 0.0 if calibration is UNCALIBRATED else THRESHOLD
        self.threshold = calibration.get("threshold", usual)
        """Uncalibrated scores cannot say which edits to drop, so by default all are made."""
        self._mentions = mentions = resolution.mentions
        self._tokens = mentions.tokens
        self._chains = [[mentions.row_of_span[span] for span in one] for one in resolution.chains]
        self._entity_count = len(self._chains)
        if self._tokens.speakers:  # A speaker's name explains even an "I" that is in no chain.
            alone = set(range(len(mentions))).difference(*self._chains)
            self._chains += [[row] for row in sorted(alone) if given_speaker(mentions, row)]
        known = mentions.once(known_rows)
        self._namings = [namings_of(mentions, rows, known) for rows in self._chains]
        self._made = dict(enumerate(made))
        self.choices = dict(sorted(self._choices(resolution)))
        """For each row that a name could replace."""
        sure = {
            mentions.heads[row]: choice.naming
            for row, choice in self.choices.items()
            if choice.kind == "pronouns" and choice.probability >= self.threshold
        }
        self.speller = Speller(prose, mentions, sure)
        self._wordings: dict[Naming, Wording | None] = {}

    def mention(self, row: int) -> Mention:
        if row not in self._made:
            start, end, head = self._mentions.found[row]
            first, last = self._characters(start, end)
            text = (self._prose.document.text or "")[first:last]
            self._made[row] = Mention(start, end, text, first, last, self._characters(head)[0])
        return self._made[row]

    def entities(self) -> list[Entity]:
        return [self._entity(chain) for chain in range(self._entity_count)]

    def sites(self) -> list[Site]:
        return [site for row, one in self.choices.items() if (site := self.site(row, one))]

    def _choices(self, resolution: Resolution) -> Iterator[tuple[int, Choice]]:
        steps = steps_of(resolution)
        for chain, (rows, namings) in enumerate(zip(self._chains, self._namings, strict=True)):
            kinds = {row: kind for row in rows if namings and (kind := self._kind(row, namings[0]))}
            if kinds:
                walk = Walk(self._mentions, steps, rows, namings)
                for row, kind in kinds.items():
                    if choice := self._choose(row, kind, chain, walk):
                        yield row, choice

    def _kind(self, row: int, name: Naming) -> str | None:
        """Under which of `KINDS` the mention may be replaced, if at all."""
        mentions, tokens = self._mentions, self._tokens
        start, end, head = mentions.found[row]
        if not mentions.is_pronoun[row]:
            is_better = name.rank > Rank.DESCRIPTION and _is_plain_description(mentions, row)
            return "descriptions" if is_better else None
        pronoun = PRONOUNS[tokens.lower[head]]
        if (
            pronoun.form == Form.REFLEXIVE  # It is clear as it is.
            or pronoun.lemma == "we"
            or (pronoun.form == Form.DEMONSTRATIVE and end - start > 1)
            or is_exempt(self._prose, tokens, head)
        ):
            return None
        return "pronouns" if pronoun.person == 3 else "speakers"

    def _choose(self, row: int, kind: str, chain: int, walk: Walk) -> Choice | None:
        """The entity's name, unless the way there is doubtful and a nearer phrase is much surer."""
        name, own = self._namings[chain][0], walk.naming_of.get(row)
        options = walk.options(row)
        if kind == "descriptions":
            options = [name] if own is None or own.rank < name.rank else []
        elif own:  # The speaker of this "I" is given.
            return Choice(kind, chain, own, walk.inputs(row, own), 1.0, 1.0)
        choices = []
        for naming in options:
            if self._suits(naming, row):
                inputs = walk.inputs(row, naming)
                chance = probability(inputs, self._calibration)
                choices.append(Choice(kind, chain, naming, inputs, chance, 0.0))
                if naming is name and chance >= _SURE_ENOUGH:
                    break
        if not choices:
            return None
        best = max(choices, key=lambda one: one.probability + _MUCH_SURER * (one.naming is name))
        return best._replace(name_probability=choices[0].probability * (choices[0].naming is name))

    def _suits(self, naming: Naming, row: int) -> bool:
        mentions = self._mentions
        if naming.voice and naming.voice != voice_of(mentions, row):
            return False
        before = bisect_left(naming.written_rows, row)
        if before and _would_be_repeated(mentions, naming.written_rows[before - 1], row):
            return False
        is_code = bool(naming.phrases) and naming.phrases[0].head in self._prose.literals
        if is_code and not naming.given and mentions.head_lemma[row] in ("he", "she"):
            return False
        is_one = mentions.head_lemma[row] in ("i", "he", "she", "it")
        return not (is_one and naming.rank == Rank.DESCRIPTION and naming.is_plural(mentions))

    def site(self, row: int, choice: Choice) -> Site | None:
        """None if the name cannot stand there without breaking the grammar or the markup."""
        mentions, tokens = self._mentions, self._tokens
        start, end, head = mentions.found[row]
        verbs: dict[int, str] | None = {}
        if choice.kind == "descriptions":
            owns = end > head + 1
        else:
            start, end, owns = head, head + 1, is_possessive(tokens, head)
            if not owns:
                verbs = verb_changes(self._prose, tokens, head, choice.naming.is_plural(mentions))
        wording = self._wording(choice.naming)
        if verbs is None or wording is None or not self._prose.can_replace(start, end):
            return None
        return Site(
            *self._characters(start, end),
            kind=choice.kind,
            entity=choice.chain if choice.chain < self._entity_count else None,
            wording=wording,
            probability=choice.probability,
            name_probability=choice.name_probability,
            named_at=self._named_at(row, choice),
            quoted=bool(mentions.quote_turn[row]),
            possessive=owns,
            case=self._case(start),
            before_stop=tokens.words[end : end + 1] == ["."],
            verbs=tuple((*self._characters(word), text) for word, text in verbs.items()),
        )

    def _wording(self, naming: Naming) -> Wording | None:
        if naming not in self._wordings:
            source = self.mention(naming.phrases[0].row) if naming.phrases else None
            self._wordings[naming] = self.speller.wording(naming, source)
        return self._wordings[naming]

    def _named_at(self, row: int, choice: Choice) -> int:
        latest = -1
        for naming in {choice.naming, *self._proper_namings[choice.chain]}:
            if before := bisect_left(naming.written_rows, row):
                latest = max(latest, self.mention(naming.written_rows[before - 1]).start_char)
        return latest

    @cached_property
    def _proper_namings(self) -> list[list[Naming]]:
        return [[one for one in chain if one.rank == Rank.PROPER] for chain in self._namings]

    def _case(self, word: int) -> str:
        written = self._tokens.words[word]
        if written == "I":
            return "capital" * opens_sentence(self._tokens, word)
        return "upper" if written.isupper() else "capital" * written[0].isupper()

    def _characters(self, start: int, end: int | None = None) -> Span:
        offsets = self._prose.document.offsets or []
        return offsets[start][0], offsets[(end or start + 1) - 1][1]

    def _entity(self, chain: int) -> Entity:
        rows, namings = self._chains[chain], self._namings[chain]
        name = self.speller.name(namings[0]) if namings else None
        mentions = self._mentions
        pronouns = Counter(
            mentions.head_word[row]
            for row in rows
            if mentions.is_pronoun[row] and mentions.form.item(row) != Form.DEMONSTRATIVE
        )
        commonest = [pronoun for pronoun, _ in pronouns.most_common()]
        return Entity(
            name, self.speller.aliases(namings, name), list(map(self.mention, rows)), commonest
        )


def _would_be_repeated(mentions: Mentions, name: int, row: int) -> bool:
    """As in "Tom, Tom is nice" and "The trouble is that the trouble leaks"."""
    tokens = mentions.tokens
    (_, end, head), word = mentions.found[name], mentions.heads[row]
    if tokens.sentence[head] != tokens.sentence[word] or not mentions.is_pronoun[row]:
        return False
    verb, clause = tokens.heads[head], tokens.heads[word]
    if tokens.deps[word] not in ("nsubj", "nsubjpass"):
        return False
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
