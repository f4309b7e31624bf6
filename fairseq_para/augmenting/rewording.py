"""The likeliest confirmed paraphrases of many sentences, each found once and then remembered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from fairseq_para.augmenting.state import State, key_of
from fairseq_para.decoding.limits import BEAM
from fairseq_para.entailment.checks import failed_check, is_unchanged
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import FORWARD
from fairseq_para.entailment.strict_checks import changes_request, loses_degree
from fairseq_para.pretrained.choices import ModelChoice
from fairseq_para.text.copied import Span
from fairseq_para.text.sentences import letters

UNREADABLE = "the sentence is too long for the model, or mostly unknown to it"
UNCHANGED = "the model left the sentence unchanged"
FLAWED = "the guards refused the paraphrases"
LOST_NAME = "the paraphrases lost a name or number that the target copies"
UNCONFIRMED = "the oracle did not confirm the relation"

_MOST_ASKED = 4  # Drafts of one search that the oracle sees, for each paraphrase wanted.
_FORMULA_OPENINGS = tuple("=+-@")


class Request(NamedTuple):
    text: str
    relation: str
    wanted: int = 1
    spans: tuple[Span, ...] = ()  # These must survive.


@dataclass
class Found:
    texts: list[str] = field(default_factory=list)
    failure: str = UNREADABLE  # Why there are no more.


@dataclass
class Rewording:
    writer: Any
    oracle_choice: ModelChoice | None  # Without one, the beam's best is taken on trust.
    samples: int
    seed: int
    state: State
    settings: object  # All that a paraphrase depends on, beside its request.

    @cached_property
    def oracle(self) -> Any:
        from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

        return self.oracle_choice and Oracle(self.oracle_choice, self.writer.device, exact=False)

    def __call__(self, requests: Iterable[Request]) -> dict[Request, Found]:
        keys = {request: key_of(self.settings, request) for request in requests}
        cached = {request: self.state.cached(key) for request, key in keys.items()}
        new = {request: Found() for request in keys if not cached[request]}
        if new:
            (self._search if self.oracle else self._trust)(new)
        for request, found in new.items():
            self.state.cache(keys[request], [found.texts, found.failure])
        return {request: new.get(request) or Found(*cached[request]) for request in keys}

    def _sources(self, requests: Sequence[Request]) -> list[Any]:
        return self.writer.sources([x.text for x in requests], [x.relation for x in requests])

    def _trust(self, answers: dict[Request, Found]) -> None:
        beams = self.writer.write(self._sources([*answers]), {"beam": BEAM}, self.seed)
        for (request, found), drafts in zip(answers.items(), beams, strict=True):
            for pair, _ in drafts[: request.wanted]:
                if failure := _failure(request, pair.target):
                    found.failure = failure
                else:
                    found.texts.append(pair.target)

    def _search(self, answers: dict[Request, Found]) -> None:
        tried: dict[Request, set[str]] = {request: set() for request in answers}
        for search in self.writer.searches(self.samples):
            short = [x for x, found in answers.items() if len(found.texts) < x.wanted]
            sources = [*map(self.writer.unless_foreign, self._sources(short))]
            written = self.writer.write(sources, search, self.seed)
            queues = {
                request: _worth_asking(request, drafts, answers[request], tried[request])
                for request, drafts in zip(short, written, strict=True)
            }
            while asking := [x for x in short if queues[x] and len(answers[x].texts) < x.wanted]:
                pairs = [queues[request].pop(0) for request in asking]
                verdicts = self.oracle.verdicts(pairs)
                for request, pair, verdict in zip(asking, pairs, verdicts, strict=True):
                    if verdict.confirmed:
                        answers[request].texts.append(pair.target)
                    else:
                        answers[request].failure = UNCONFIRMED


def _worth_asking(request: Request, drafts: Any, found: Found, tried: set[str]) -> list[Pair]:
    """Notes in `found` the failure that came nearest to success."""
    order, pairs = [UNREADABLE, UNCHANGED, FLAWED, LOST_NAME, UNCONFIRMED], list[Pair]()
    for pair, _ in sorted(drafts, key=lambda draft: -draft.log_prob):
        failure = _failure(request, pair.target) or (FLAWED if _is_flawed(pair) else None)
        found.failure = max(found.failure, failure or UNCHANGED, key=order.index)
        is_new = letters(pair.target) not in tried
        if not failure and is_new and len(pairs) < _MOST_ASKED * request.wanted:
            tried.add(letters(pair.target))
            pairs.append(pair)
    return pairs


def _is_flawed(pair: Pair) -> bool:
    says_less = pair.relation != FORWARD and loses_degree(pair)
    return bool(failed_check(pair)) or changes_request(pair) or says_less


def _failure(request: Request, text: str) -> str | None:
    if is_unchanged(request.text, text):
        return UNCHANGED
    if text.startswith(_FORMULA_OPENINGS) and text[0] != request.text[0]:
        return FLAWED  # A spreadsheet would run it.
    return None if all(span.survives_in(text) for span in request.spans) else LOST_NAME
