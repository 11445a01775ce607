"""Turning what a system made of a document into a `Result`."""

from collections.abc import Sequence
from dataclasses import replace

from corefkit.document import Mention
from corefkit.linking.known import with_known_entities
from corefkit.linking.resolution import Resolution
from corefkit.reading.prose import Prose
from corefkit.resolver.result import Link, Result
from corefkit.rewriting.confidence import default_calibration
from corefkit.rewriting.edits import Sites
from corefkit.rewriting.rewriter import Rewriter
from corefkit.systems import System


def make_result(
    prose: Prose, resolution: Resolution, system: System, mentions: Sequence[Mention] = ()
) -> Result:
    """`mentions` has one for each row of the table, if the caller has been given them already."""
    prose, resolution = prose.with_text(), with_known_entities(resolution)
    calibration = system.calibration_ or default_calibration(resolution)
    rewriter = Rewriter(prose, resolution, calibration, mentions)
    sentence_starts = resolution.sentence_starts
    document = replace(prose.document, chains=resolution.chains, sentence_starts=sentence_starts)
    links = [
        Link(
            rewriter.mention(one.anaphor),
            rewriter.mention(one.antecedent),
            float(one.score),
            one.reason,
        )
        for one in resolution.links
    ]
    entities = rewriter.entities()
    return Result(
        document,
        clusters=[entity.mentions for entity in entities],
        links=sorted(links),
        names=[entity.name for entity in entities],
        _edits=Sites(
            rewriter.sites(), rewriter.speller.apostrophe, prose.markup, rewriter.threshold
        ),
        entities=entities,
    )
