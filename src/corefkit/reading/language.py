"""Telling when a text plainly is not English, since its chains would be nonsense."""

from collections.abc import Sequence
from itertools import pairwise

from corefkit.english.lexicon import words
from corefkit.syntax.vectors import WordVectors

NOT_ENGLISH = (
    "A text does not seem to be English. corefkit resolves English only, so its chains for other "
    "languages cannot be trusted. Translate such texts first, or leave them out."
)

_ENGLISH = words(
    "and are be been but by could for from had has have her him his how it its not of our said "
    "she that the their them there they this to were what when which who with would you your"
)
# Function words of French, German, Spanish, Italian, Portuguese, Dutch, the Nordic languages and
# Indonesian.
_FOREIGN = words(
    "au aux avec ce cette dans des du elle est et il je le les mais ne nous pas pour que qui sa "
    "ses sur un une aber auch auf das dem den der die ein eine einen er es für ich ihr ihre ist "
    "mit nicht sein seine sich sie und von zu al como con de del el ella en era está la las los "
    "para pero por se su sus una y che di e è gli lei lui nel suo sua ao da ela ele em não os seu "
    "um uma dat een haar het hij niet van ze zij zijn att det han hon hun ikke inte och og på "
    "avait était leur ont parce sont ihn ihm ihren ihrem einem dass wurde weil nach wir zum zur "
    "porque había tenía fue perché aveva della sono foi tinha omdat heeft "
    "yang dan dia dengan untuk karena tidak itu dari"
)
# Before a capital, these are as likely to be part of a name.
_PARTICLES = words(
    "al da das de del della dem den der des di du e el la las le les los van von y zu"
)
_SAMPLE = 500


def is_foreign(text: Sequence[str], vectors: WordVectors) -> bool:
    """Judged by the first words. Names prove nothing, so capitalised words are not counted."""
    sample = [word for word in text[:_SAMPLE] if word.isalpha()]
    english = sum(word.lower() in _ENGLISH for word in sample)
    if english * 10 > len(sample):
        return False
    letters = [letter for word in text[:_SAMPLE] for letter in word[:100] if letter.isalpha()]
    if len(letters) >= 8 and 2 * sum(letter > "\u024f" for letter in letters) > len(letters):
        return True  # Another script.
    common = [word for word in sample if word.islower()]
    foreign = [
        word
        for word, after in pairwise(sample)
        if word in _FOREIGN and (after.islower() or word not in _PARTICLES)
    ]
    if len(set(foreign)) >= 2 and len(foreign) > max(2 * english, len(common) / 7):
        return True
    unknown = (vectors.rows(common) < 0).sum()
    return len(common) >= 8 and not english and len(common) / 3 < unknown
