"""Other requests with a frame's target. A parser needs no more of them, so one need not be an
equivalent sentence, and is kept unless something disputes it."""

import re
from collections.abc import Callable, Iterator, Sequence

from fairseq_para.augmenting.models import Models
from fairseq_para.english.acts import WHETHER, act_of
from fairseq_para.english.lexicon import FUNCTION_WORDS
from fairseq_para.english.sentence import parsed
from fairseq_para.entailment.checks.rules import target_flaw
from fairseq_para.entailment.checks.wording import wording_flaw
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import CONTRADICTION, ENTAILMENT, EQUIVALENT
from fairseq_para.entailment.verifier import compiled
from fairseq_para.paraphrasing.sampling import SearchSettings
from fairseq_para.paraphrasing.writers.listing import Listing
from fairseq_para.text.style import opens_question, plain, styled

_WRITTEN = 6  # For each frame, however few are wanted, since many are refused.
# Chances of entailment. Below the first, a draft has mostly gained or lost a condition.
_LEAST_EITHER_WAY, _LEAST_ONE_WAY = 0.2, 0.5
_WITH_ARTICLE = re.compile(r"\b(?:the|an?|my|our|your) (\{\w+\})(?= ?(\{?\w*))", re.IGNORECASE)


def listing_for(frame: str, topic: str, wanted: int) -> Listing:
    frame, hint = plain(frame), f"The user's goal: {topic}\nThe request: " if topic else ""
    task = (
        "List 10 different ways for a user to say this request. Vary the words and the sentence "
        f"structure. Keep the meaning, and keep the words in braces as they are.\n{hint}{frame}"
    )
    return Listing(task, (frame,), max(wanted, _WRITTEN))


def flaws_of(
    frame: str, drafts: Sequence[str], own_check: Callable[[str], str | None], models: Models
) -> Iterator[tuple[str, str | None]]:
    """Each distinct draft in the frame's style, with the name of what disputes it."""
    search, pairs = models.search, dict[str, Pair]()
    # A draft is checked as it was written, since lower case would hide a name that it adds.
    for text, draft in {styled(x, like=frame): x for x in map(plain, drafts)}.items():
        pair = Pair(plain(frame), draft, EQUIVALENT)
        if name := own_check(text) or (None if search.fast else _flaw_in(pair, search)):
            yield text, name
        else:
            pairs[text] = pair
    if search.fast or not pairs:
        yield from ((text, None) for text in pairs)
        return
    chances = models.pipeline.oracle.chances([*pairs.values(), *map(Pair.turned, pairs.values())])
    for text, *both in zip(pairs, chances, chances[len(pairs) :], strict=False):
        least, most = sorted(x[ENTAILMENT] for x in both)
        is_disputed = least < _LEAST_EITHER_WAY or most < _LEAST_ONE_WAY
        is_disputed |= any(x[CONTRADICTION] > x[ENTAILMENT] for x in both)
        yield text, "unconfirmed" if is_disputed else None


def _flaw_in(pair: Pair, search: SearchSettings) -> str | None:
    frame, draft = pair.source, pair.target
    if act_of(parsed(draft)).senses == {WHETHER} and not opens_question(frame):
        return "request"  # "Is it closed?" must not get the target of "Close it".
    # In "the {genre} songs" the article is the noun's. Else the writer took a name for a noun.
    found = _WITH_ARTICLE.findall(draft)
    as_nouns = {name for name, after in found if not after or after in FUNCTION_WORDS}
    if as_nouns - {name for name, _ in _WITH_ARTICLE.findall(frame)}:
        return "article"
    flaw = wording_flaw(pair, search.min_change) or target_flaw(pair, compiled(search.keep))
    return flaw.name if flaw else None
