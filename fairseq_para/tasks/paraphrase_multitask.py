"""The task `paraphrase_multitask`: map a source to a target, helped by the source's paraphrases."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Optional

from fairseq.data import data_utils
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_para.config import flag
from fairseq_para.data.dictionary import to_text
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.triples import TripleDataset
from fairseq_para.decoding import validation
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.decoding.limits import max_output_words
from fairseq_para.errors import InputError
from fairseq_para.registered import MULTITASK
from fairseq_para.tasks.codec_task import CodecConfig, CodecTask
from fairseq_para.tasks.lexicon import Lexicon
from fairseq_para.text.names import WordRoles, word_roles
from fairseq_para.text.phrases import learn_phrases
from fairseq_para.text.segments import learn_segments

logger = logging.getLogger(__name__)


TargetNames: Any = ChoiceEnum(["words", "spans"])
Matching: Any = ChoiceEnum(["exact", "names"])


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045, RUF009
@dataclass
class ParaphraseMultitaskConfig(CodecConfig):
    no_shorten_targets: bool = flag(False, "do not join target words that always come together")
    target_names: TargetNames = flag(
        "words", "spans: find the names that targets copy, never write them, and join the rest"
    )
    paraphrase_matching: Matching = flag(
        "exact", "names: rows whose targets match up to their copied names are paraphrases too"
    )
    eval_bleu: bool = flag(False, "report BLEU beside exact match in validation")
    eval_bleu_remove_bpe: Optional[str] = flag(
        None, "remove BPE before validation BLEU", argparse_const="@@ "
    )


@register_task(MULTITASK, dataclass=ParaphraseMultitaskConfig)
class ParaphraseMultitaskTask(CodecTask):
    name = MULTITASK
    _model_copies = False
    _uses_paraphrases = True

    @cached_property
    def indexer(self) -> Indexer:
        return self.lexicon.indexer(self.source_dictionary.words, self.target_dictionary.words)

    @cached_property
    def _word_roles(self) -> WordRoles:
        return word_roles(self._training_rows)

    def _training_rows(self) -> Iterator[tuple[list[str], list[str]]]:
        return zip(*self.data_bin.paired_split(self.cfg.train_subset), strict=True)

    def _learn_lexicon(self) -> Lexicon:
        _, targets = self.data_bin.paired_split(self.cfg.train_subset)
        lexicon = Lexicon(*self._word_lists(), [], longest_target=max(map(len, targets)))
        has_spans = str(self.cfg.target_names) == "spans" and self._model_copies
        if has_spans:
            lexicon = replace(lexicon, names=self._word_roles.only_in_names)
            logger.info(f"{len(lexicon.names):,} words are only ever copied")
        if self.cfg.no_shorten_targets:
            return lexicon
        if has_spans and (segments := learn_segments(self._training_rows(), self._word_roles.own)):
            logger.info(f"targets are shortened with {len(segments):,} segments between names")
            return replace(lexicon, phrases=segments, own_words=sorted(self._word_roles.own))
        phrases = learn_phrases(self._training_rows())
        logger.info(f"targets are shortened with {len(phrases):,} phrases")
        return replace(lexicon, phrases=phrases)

    def _build_new_model(self, args: Any) -> Any:
        self._model_copies = getattr(args, "copy_attention", "none") != "none"
        return super()._build_new_model(args)

    def build_criterion(self, cfg: Any) -> Any:
        criterion = super().build_criterion(cfg)
        self._uses_paraphrases = getattr(criterion, "uses_paraphrases", True)
        return criterion

    def _restore(self, state: dict[str, Any], checkpoint: str, args: Any) -> None:
        super()._restore(state, checkpoint, args)
        if self.cfg.no_shorten_targets and self.indexer.phrases:
            raise InputError(f"{checkpoint} shortens targets; leave out --no-shorten-targets")

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        if "task_cfg" in kwargs:  # Only fairseq-generate passes it.
            dataset = TripleDataset(split, self.indexer, *self.data_bin.split(split))
        elif split != self.cfg.train_subset:
            dataset = TripleDataset(split, self.indexer, *self.data_bin.paired_split(split))
        else:
            sides = self.data_bin.paired_split(split)
            own = self._word_roles.own if str(self.cfg.paraphrase_matching) == "names" else None
            paraphrases = self.data_bin.paraphrases(split, *sides, own)
            logger.info(f"{split}: {paraphrases.rows_covered():,} rows have a paraphrase")
            used = paraphrases if self._uses_paraphrases else None
            dataset = TripleDataset(
                split, self.indexer, *sides, used, self.cfg.seed, self._is_validated(split)
            )
        self.datasets[split] = dataset

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **kwargs: Any
    ) -> TripleDataset:
        return TripleDataset("", self.indexer, Sentences(src_tokens, self.source_dictionary))

    def _validation_limits(self) -> dict[str, Any]:
        return {"max_len_b": max_output_words(self.lexicon.longest_target)}

    def _validation_generator(self, model: Any, sample: dict[str, Any]) -> WordGenerator:
        generator = super()._validation_generator(model, sample)
        if not self.cfg.eval_bleu:
            # An output this long is no match, and a young model's can loop for hundreds of steps.
            steps = 2 * sample["model_input"]["target"].size(1)
            generator.max_steps = max(steps, generator.args.min_len)
        return generator

    def _validation_counts(self, sources: Any, outputs: Any, references: Any) -> dict[str, int]:
        counts = validation.count_matches(outputs, references)
        if self.cfg.eval_bleu:
            counts |= validation.count_ngrams(self._for_bleu(outputs), self._for_bleu(references))
        return counts

    def _for_bleu(self, rows: Sequence[list[str]]) -> list[str]:
        return [
            data_utils.post_process(to_text(row), self.cfg.eval_bleu_remove_bpe) for row in rows
        ]
