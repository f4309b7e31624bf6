"""Finds the new wordings that fit another meaning better than their own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz import fuzz, process, utils

from fairseq_para.augmenting.frames import Frame
from fairseq_para.augmenting.models import Models
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import EQUIVALENT
from fairseq_para.text.tokens import letters

_ASKED_RIVALS = 2  # The nearest in their words. The oracle is too slow to read them all.


class Rivals:
    def __init__(self, frames: Iterable[Frame]) -> None:
        self._by_placeholders: dict[tuple[str, ...], list[Frame]] = defaultdict(list)
        for frame in frames:
            self._by_placeholders[frame.placeholders].append(frame)

    def mistakable(
        self, wordings: Mapping[Frame, Sequence[str]], models: Models
    ) -> set[tuple[Frame, str]]:
        nearer = {(own, x): self._nearer(own, x) for own, texts in wordings.items() for x in texts}
        taken = {key for key, found in nearer.items() if letters(key[1]) in map(letters, found)}
        if models.search.fast:
            return taken
        doubted = {key: found for key, found in nearer.items() if found and key not in taken}
        pairs = [
            Pair(old, new, EQUIVALENT)
            for (own, new), found in doubted.items()
            for old in (own.text, *found)
        ]
        verdicts = iter(models.pipeline.oracle.verdicts(pairs) if pairs else ())
        for key, found in doubted.items():
            ours, *theirs = (next(verdicts) for _ in range(1 + len(found)))
            if any(x.confirmed and x.likelihood > ours.likelihood for x in theirs):
                taken.add(key)
        return taken

    def _nearer(self, own: Frame, wording: str) -> list[str]:
        """Wordings of other meanings that it resembles at least as much as its own frame."""
        others = [
            x.text for x in self._by_placeholders[own.placeholders] if x.meaning != own.meaning
        ]
        least = fuzz.token_sort_ratio(wording, own.text, processor=utils.default_process)
        found = process.extract(
            wording,
            others,
            scorer=fuzz.token_sort_ratio,
            processor=utils.default_process,
            limit=_ASKED_RIVALS,
            score_cutoff=least,
        )
        return [text for text, _, _ in found]
