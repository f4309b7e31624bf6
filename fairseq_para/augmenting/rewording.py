"""The likeliest confirmed paraphrases of many sentences, each found once and then remembered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fairseq_para.augmenting.copied_names import CopiedNames
from fairseq_para.augmenting.models import Models
from fairseq_para.augmenting.state import Cache, key_of
from fairseq_para.decoding.limits import BEAM
from fairseq_para.entailment.checks import failed_check, is_unchanged
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import FORWARD
from fairseq_para.entailment.strict_checks import changes_request, loses_degree
from fairseq_para.text.tokens import letters

if TYPE_CHECKING:
    from fairseq_para.rewards.ranking import Draft

UNREADABLE = "the sentence is too long for the model, or mostly unknown to it"
UNCHANGED = "the model left the sentence unchanged"
REFUSED = "the checks refused the paraphrases"
LOST_NAME = "the paraphrases lost a name or number that the target copies"
UNCONFIRMED = "the oracle did not confirm the relation"

_MOST_ASKED = 4  # Drafts of one search that the oracle sees, for each paraphrase wanted.
_FORMULA_OPENINGS = tuple("=+-@")


class Request(NamedTuple):
    text: str
    relation: str
    wanted: int = 1
    names: CopiedNames = CopiedNames()  # These must survive.


@dataclass
class Found:
    texts: list[str] = field(default_factory=list)
    failure: str = UNREADABLE  # Why there are no more.


@dataclass
class Rewording:
    models: Models
    cache: Cache

    def __call__(self, requests: Iterable[Request]) -> dict[Request, Found]:
        keys = {request: key_of(self.models.made_from, request) for request in requests}
        cached = {x: Found(*found) for x, key in keys.items() if (found := self.cache.get(key))}
        new = {request: Found() for request in keys if request not in cached}
        if new:
            (self._trust if self.models.search.fast else self._search)(new)
        for request, answer in new.items():
            self.cache.put(keys[request], answer.texts, answer.failure)
        return cached | new

    def _trust(self, answers: dict[Request, Found]) -> None:
        """Takes the best of a beam, and asks no oracle."""
        generator = self.models.generator
        sources = generator.sources([x.text for x in answers], [x.relation for x in answers])
        beams = generator.write(sources, {"beam": BEAM}, self.models.search.seed)
        for (request, found), drafts in zip(answers.items(), beams, strict=True):
            for pair, _ in drafts[: request.wanted]:
                if failure := _failure(request, pair.target):
                    found.failure = failure
                else:
                    found.texts.append(pair.target)

    def _search(self, answers: dict[Request, Found]) -> None:
        tried: dict[Request, set[str]] = {request: set() for request in answers}
        generator, settings = self.models.generator, self.models.search
        for search in generator.searches(settings.samples):
            short = [x for x, found in answers.items() if len(found.texts) < x.wanted]
            sources = generator.sources([x.text for x in short], [x.relation for x in short])
            known = [*map(generator.unless_foreign, sources)]
            written = generator.write(known, search, settings.seed)
            queues = {
                request: _worth_asking(request, drafts, answers[request], tried[request])
                for request, drafts in zip(short, written, strict=True)
            }
            while asking := [x for x in short if queues[x] and len(answers[x].texts) < x.wanted]:
                pairs = [queues[request].pop(0) for request in asking]
                verdicts = self.models.oracle.verdicts(pairs)
                for request, pair, verdict in zip(asking, pairs, verdicts, strict=True):
                    if verdict.confirmed:
                        answers[request].texts.append(pair.target)
                    else:
                        answers[request].failure = UNCONFIRMED


def _worth_asking(
    request: Request, drafts: Sequence[Draft], found: Found, tried: set[str]
) -> list[Pair]:
    """Notes in `found` the failure that came nearest to success."""
    order, pairs = [UNREADABLE, UNCHANGED, REFUSED, LOST_NAME, UNCONFIRMED], list[Pair]()
    for pair, _ in sorted(drafts, key=lambda draft: -draft.log_prob):
        failure = _failure(request, pair.target) or (REFUSED if _fails_a_check(pair) else None)
        found.failure = max(found.failure, failure or UNCHANGED, key=order.index)
        is_new = letters(pair.target) not in tried
        if not failure and is_new and len(pairs) < _MOST_ASKED * request.wanted:
            tried.add(letters(pair.target))
            pairs.append(pair)
    return pairs


def _fails_a_check(pair: Pair) -> bool:
    says_less = pair.relation != FORWARD and loses_degree(pair)
    return bool(failed_check(pair)) or changes_request(pair) or says_less


def _failure(request: Request, text: str) -> str | None:
    if is_unchanged(request.text, text):
        return UNCHANGED
    if text.startswith(_FORMULA_OPENINGS) and text[0] != request.text[0]:
        return REFUSED  # A spreadsheet would run it.
    return None if request.names.survive_in(text) else LOST_NAME
