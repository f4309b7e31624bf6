"""The pairs of one `fit-paraphraser`: usable, in both directions, and with some held out."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairseq_para.datasets.splits import SEED, VALID_SHARE
from fairseq_para.entailment.checks.wording import is_unchanged
from fairseq_para.entailment.pairs import Pair, both_ways, shares_in_words
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.errors import InputError
from fairseq_para.pretrained.choices import MAX_PRETRAINED_BYTES

MAX_VALID_PAIRS = 500  # Each validation decodes them all.

_MIN_PAIRS_TO_HOLD_OUT = 20  # A tenth of fewer would be one pair.
_FEW_PAIRS = 1000  # Too few for a new model to learn a language from.


@dataclass(frozen=True)
class PairData:
    splits: dict[str, list[Pair]]
    notes: list[str]

    @classmethod
    def of(
        cls, files: Mapping[str, tuple[str, Iterable[Pair]]], is_pretrained: bool = False
    ) -> "PairData":
        """`files` gives a name and labelled pairs for "train", and perhaps for "valid"."""
        splits, notes = {}, []
        for split, (name, pairs) in files.items():
            pairs = [pair for pair in pairs if any(pair)]
            if is_pretrained and (long := sum(map(_is_long, pairs))):
                pairs = [pair for pair in pairs if not _is_long(pair)]
                limit = f"{MAX_PRETRAINED_BYTES:,} bytes"
                notes.append(f"{name}: skipped {long:,} with a side of over {limit}")
            splits[split], summary = _usable(name, pairs)
            notes.append(summary)
        if "valid" not in splits:
            splits["train"], splits["valid"], how = _hold_out(splits["train"])
            notes.append(how)
        splits = {split: list(dict.fromkeys(both_ways(pairs))) for split, pairs in splits.items()}
        trained = Counter(pair.relation for pair in splits["train"])
        notes.append(f"training on both directions, {shares_in_words(trained)}")
        if missing := [relation for relation in PARAPHRASE_RELATIONS if not trained[relation]]:
            notes.append(f"no pair is {' or '.join(missing)}, so only rewards can teach that")
        if trained.total() < _FEW_PAIRS and not is_pretrained:
            notes.append("warning: a model needs a few thousand pairs to write sound sentences")
        return cls(splits, notes)


def _is_long(pair: Pair) -> bool:
    return max(len(text.encode()) for text in pair[:2]) > MAX_PRETRAINED_BYTES


def _usable(name: str, pairs: Sequence[Pair]) -> tuple[list[Pair], str]:
    kept = [
        pair
        for pair in pairs
        if pair.is_whole() and pair.relation in PARAPHRASE_RELATIONS and not is_unchanged(*pair[:2])
    ]
    shares = shares_in_words(Counter(pair.relation for pair in pairs))
    if not kept:
        raise InputError(
            f"{name} has no equivalent, forward or reverse pair to learn from ({shares})"
        )
    dropped = f"; skipped {len(pairs) - len(kept):,} that are no paraphrases, or unchanged"
    return kept, f"{name}: {shares}{dropped * (len(kept) < len(pairs))}"


def _hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair], str]:
    """A pair and its mirror image stay together, or validation would test on training pairs."""
    distinct = sorted({(min(pair[:2]), max(pair[:2])) for pair in pairs})
    if len(distinct) < _MIN_PAIRS_TO_HOLD_OUT:
        return pairs, pairs, "too few pairs to hold any out, so validation uses the training pairs"
    count = min(round(VALID_SHARE * len(distinct)), MAX_VALID_PAIRS // 2)
    chosen = set(map(frozenset, random.Random(SEED).sample(distinct, count)))
    kept = [pair for pair in pairs if frozenset(pair[:2]) not in chosen]
    held = [pair for pair in pairs if frozenset(pair[:2]) in chosen]
    return kept, held, f"held out {count:,} random pairs for validation"
