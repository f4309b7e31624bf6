"""The task `paraphrase_multitask`: map a source to a target, helped by the source's paraphrases."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Optional

from fairseq.data import data_utils
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_para.corpora.phrases import learn_phrases
from fairseq_para.data.dictionary import to_text
from fairseq_para.data.folding import Folding
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.triples import TripleDataset
from fairseq_para.decoding import validation
from fairseq_para.defaults import MULTITASK, max_output_words
from fairseq_para.errors import InputError
from fairseq_para.tasks.lexicon import Lexicon
from fairseq_para.tasks.spelled import SpelledConfig, SpelledTask, flag

logger = logging.getLogger(__name__)


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045
@dataclass
class ParaphraseMultitaskConfig(SpelledConfig):
    no_shorten_targets: bool = flag(False, "do not join target words that always come together")
    eval_bleu: bool = flag(False, "report BLEU beside exact match in validation")
    eval_bleu_remove_bpe: Optional[str] = flag(
        None, "remove BPE before validation BLEU", argparse_const="@@ "
    )


@register_task(MULTITASK, dataclass=ParaphraseMultitaskConfig)
class ParaphraseMultitaskTask(SpelledTask):
    name = MULTITASK

    @cached_property
    def folding(self) -> Folding:
        source, target = self.source_dictionary.words, self.target_dictionary.words
        return Folding(source, target, self.lexicon.phrases)

    def _learn_lexicon(self) -> Lexicon:
        sources, targets = self.data_bin.paired_split(self.cfg.train_subset)
        rows = () if self.cfg.no_shorten_targets else zip(sources, targets, strict=True)
        phrases = learn_phrases(rows)
        logger.info(f"targets are shortened with {len(phrases):,} phrases")
        return Lexicon(*self._word_lists(), phrases, longest_target=max(map(len, targets)))

    def _restore(self, state: dict[str, Any], checkpoint: str, args: Any) -> None:
        super()._restore(state, checkpoint, args)
        if self.cfg.no_shorten_targets and self.folding.phrases:
            raise InputError(f"{checkpoint} shortens targets; leave out --no-shorten-targets")

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        if "task_cfg" in kwargs:  # Only fairseq-generate passes it.
            dataset = TripleDataset(split, self.folding, *self.data_bin.split(split))
        elif split != self.cfg.train_subset:
            dataset = TripleDataset(split, self.folding, *self.data_bin.paired_split(split))
        else:
            sides = self.data_bin.paired_split(split)
            paraphrases = self.data_bin.paraphrases(split, *sides)
            logger.info(f"{split}: {paraphrases.rows_covered():,} rows have a paraphrase")
            dataset = TripleDataset(split, self.folding, *sides, paraphrases, self.cfg.seed)
        self.datasets[split] = dataset

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **kwargs: Any
    ) -> TripleDataset:
        return TripleDataset("", self.folding, Sentences(src_tokens, self.source_dictionary))

    def _validation_limits(self) -> dict[str, Any]:
        return {"max_len_b": max_output_words(self.lexicon.longest_target)}

    def _validation_counts(self, sources: Any, outputs: Any, references: Any) -> dict[str, int]:
        counts = validation.count_matches(outputs, references)
        if self.cfg.eval_bleu:
            counts |= validation.count_ngrams(self._for_bleu(outputs), self._for_bleu(references))
        return counts

    def _for_bleu(self, rows: Sequence[list[str]]) -> list[str]:
        return [
            data_utils.post_process(to_text(row), self.cfg.eval_bleu_remove_bpe) for row in rows
        ]
