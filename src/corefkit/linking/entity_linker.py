"""The entity linker: names first, then speakers, then the model's links, under constraints.

The names, the speakers and the constraints are the language's own: see `Language`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from corefkit.learners.ranking import Groups
from corefkit.linking.candidates import Candidates
from corefkit.linking.constraints import Entities, constraints_for, is_participant
from corefkit.linking.known import with_mentions
from corefkit.linking.linkers import BestFirst, Linker
from corefkit.mentions import Animacy, Mentions, Word
from corefkit.mentions.arcs import Arc, Source
from corefkit.mentions.categories import among

_NO_ANTECEDENT = 0.1
"""The weight of "it has no antecedent" for a chain of nothing but "he" or "she"."""
_PRONOUNS_PER_DESCRIPTION, _LONG_RUN = 4, 10
"""A long run of pronouns with so few of "the young man" among them still needs a name."""
_FARTHEST_DESCRIPTION = 3000
"""In words. Over a chapter back, "her husband" or "the old lady" may well be another person."""
_VOTE_FOR_QUOTED = 0.1
"""The narration's "he" is seldom the man whom a quotation has just spoken of."""


class EntityLinker(Linker):
    """Keeps a record for each entity, and refuses any link that would make two people one."""

    name = "entity"

    def complete(self, mentions: Mentions) -> Mentions:
        return with_mentions(mentions, mentions.language.required_mentions(mentions.tokens))

    def link(self, candidates: Candidates, threshold: float) -> list[Arc]:
        mentions = candidates.mentions
        linking = _Linking(candidates, threshold)
        entities = linking.run(())
        if mentions.quote_turn.any():
            # Finding who speaks needs the narration's entities, and then corrects some of them.
            spoken = mentions.language.speech_links(mentions, entities.numbers())
            entities = linking.run(sorted(spoken, key=lambda link: -link.score))
            entities.join_all(linking.of_participants)
        return sorted(entities.links)

    def refusals(
        self, mentions: Mentions, links: Sequence[Arc], pairs: Sequence[tuple[int, int]]
    ) -> list[str | None]:
        entities = Entities(mentions, constraints_for(mentions))
        entities.join_all(links, force=True)
        return [entities.conflict(*pair) for pair in pairs]


class _Linking:
    """One document's possible links, by kind."""

    def __init__(self, candidates: Candidates, threshold: float) -> None:
        mentions = candidates.mentions
        self._candidates, self._threshold = candidates, threshold
        language = mentions.language
        self._is_gendered = among(mentions.pronoun, Word.HE, Word.SHE)
        self._is_quoted = mentions.quote_turn > 0
        i, j = candidates.antecedents, candidates.anaphors
        weights = np.where(self._enters_quotation(i, j), _VOTE_FOR_QUOTED, 1)
        self._votes = Groups(j).softmax(candidates.scores) * weights
        self._start = Entities(mentions, constraints_for(mentions))
        self._is_participant = is_participant(mentions)
        self._by_rule = [*language.speaker_links(mentions), *language.name_links(mentions)]
        self._name_choices = list(language.name_choices(mentions))
        self._by_model: list[Arc] = []
        self._into_quotations: list[Arc] = []
        self.of_participants: list[Arc] = []
        """The model's links of a quoted "you", which yield to those by speaker."""
        waits = self._is_participant.tolist()
        for link in sorted(BestFirst().link(candidates, threshold), key=lambda link: -link.score):
            if not self._is_trusted(link):
                continue
            if waits[link.anaphor] or waits[link.antecedent]:
                self.of_participants.append(link)
            elif self._enters_quotation(link.antecedent, link.anaphor):
                self._into_quotations.append(link)
            else:
                self._by_model.append(link)

    def _enters_quotation(self, i: int | np.ndarray, j: int | np.ndarray) -> np.ndarray:
        """Whether the anaphor is a "he" or "she" of the narration, and the antecedent is quoted."""
        return self._is_gendered[j] & ~self._is_quoted[j] & self._is_quoted[i]

    def _is_trusted(self, link: Arc) -> bool:
        """Whether a link of the model's is of a kind that the model can judge."""
        mentions, i, j = self._candidates.mentions, link.antecedent, link.anaphor
        people_of = mentions.once(mentions.language.people)
        if len(people_of.get(i, ())) * len(people_of.get(j, ())) > 1:
            return False  # The model would link every "Lee" to the last, whoever that was.
        if any(self._is_participant[row] and mentions.pronoun[row] == Word.I for row in (i, j)):
            return False  # Where the turns leave a speaker open, the model is mostly wrong.
        if not people_of or mentions.head[j] - mentions.head[i] <= _FARTHEST_DESCRIPTION:
            return True
        are_names = mentions.is_name[i] and mentions.is_name[j]
        return are_names or mentions.is_pronoun[j] or mentions.animacy[j] != Animacy.ANIMATE

    def run(self, spoken: Iterable[Arc]) -> Entities:
        entities = self._start.copy()
        entities.join_all(
            link for link in (*self._by_rule, *spoken) if link.score >= self._threshold
        )
        refused = [link for link in self._by_model if not entities.join(link)]
        for link in refused:
            self._join_first(entities, self._next_candidates(link))
        for links in self._name_choices:
            self._join_first(entities, links)
        self._attach_pronoun_chains(entities)
        entities.join_all(self._into_quotations)
        return entities

    def _join_first(self, entities: Entities, links: Iterable[Arc]) -> None:
        for link in links:
            if link.score < self._threshold or entities.join(link):
                return

    def _next_candidates(self, refused: Arc) -> list[Arc]:
        candidates, row = self._candidates, refused.anaphor
        own = np.arange(*np.searchsorted(candidates.anaphors, [row, row + 1]))
        own = own[~self._is_participant[candidates.antecedents[own]]]
        own = own[~self._enters_quotation(candidates.antecedents[own], row)]
        best_first = own[np.argsort(-candidates.scores[own], kind="stable")]
        return candidates.links(best_first, "the best candidate that no rule refuses")

    def _attach_pronoun_chains(self, entities: Entities) -> None:
        """Give each chain of "he" or "she" that has no name the entity that its candidates favour.

        A chain may have no one good link, but someone must be meant. So its mentions' votes are
        added up, and shared among the entities that no rule refuses.
        """
        candidates, mentions = self._candidates, self._candidates.mentions
        i, j = candidates.antecedents, candidates.anaphors
        entity = np.array(entities.numbers(), dtype=int)
        is_other = ~self._is_gendered & ~self._is_participant
        pronouns, others, names = (
            np.bincount(entity, kind)[entity]
            for kind in (self._is_gendered, is_other, mentions.is_name)
        )
        least = np.where(others, np.maximum(_PRONOUNS_PER_DESCRIPTION * others, _LONG_RUN), 0)
        unattached = (pronouns > least) & (names == 0)
        usable = (entity[i] != entity[j]) & ~self._is_participant[i] & ~self._is_participant[j]
        pairs = np.flatnonzero(usable & (unattached[i] | unattached[j]))
        votes = self._votes[pairs]
        options: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
        for vote, antecedent, anaphor in zip(
            votes.tolist(), i[pairs].tolist(), j[pairs].tolist(), strict=True
        ):
            own, other = (anaphor, antecedent) if unattached[anaphor] else (antecedent, anaphor)
            options[entity[own]].append((vote, own, other))
        for found in options.values():
            totals: dict[int, float] = defaultdict(float)
            best = {}
            for vote, own, other in sorted(found):
                if entities.find(own) != entities.find(other) and entities.allows(own, other):
                    totals[entities.find(other)] += vote
                    best[entities.find(other)] = max(own, other), min(own, other)
            if totals:
                chosen = max(totals, key=totals.__getitem__)
                share = totals[chosen] / (sum(totals.values()) + _NO_ANTECEDENT)
                reason = "of the entities that no rule refuses, its chain's candidates favour this"
                self._join_first(entities, [Arc(*best[chosen], share, reason, Source.VOTE)])


LINKERS: dict[str, type[Linker]] = {linker.name: linker for linker in (BestFirst, EntityLinker)}
