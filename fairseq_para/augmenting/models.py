"""The paraphraser and the oracle of one run of `augment`, each built when it is first needed."""

from __future__ import annotations

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_para.paraphrasing.sampling import SearchSettings

if TYPE_CHECKING:
    from fairseq_para.entailment.oracle import Oracle
    from fairseq_para.paraphrasing.generator import ParaphraseGenerator

_BLOCK_BYTES = 2**20  # A checkpoint may be too large to hold twice.


class Models:
    def __init__(self, search: SearchSettings) -> None:
        self.search, self._stored = search, search.stored_paraphraser()
        self._oracle = oracle = self._stored.oracle(
            search.oracle, search.oracle_labels, search.int8
        )
        # All that a paraphrase depends on, beside its request. Caches hold digests of it.
        self.made_from: dict[str, object] = {
            "model": _digest(self._stored.checkpoint),
            "oracle": None if search.fast else [oracle.name, oracle.labels, oracle.int8],
            "samples": search.samples,
            "seed": search.seed,
        }

    @cached_property
    def generator(self) -> ParaphraseGenerator:
        from fairseq_para.paraphrasing.generator import ParaphraseGenerator  # Imports fairseq.

        return ParaphraseGenerator(self._stored, self.search.device)

    @cached_property
    def oracle(self) -> Oracle:
        from fairseq_para.entailment.oracle import Oracle  # Imports torch, which takes seconds.

        return Oracle(self._oracle, self.search.device, exact=False)


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
