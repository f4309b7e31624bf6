"""The task `paraphrase_multitask`: map a source to a target, helped by the source's paraphrases."""

import json
import logging
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional

import torch
from fairseq.data import data_utils
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II
from torch import Tensor

from fairseq_para.corpora.phrases import learn_phrases
from fairseq_para.corpora.text import MAX_WORDS
from fairseq_para.data.data_bin import DataBin
from fairseq_para.data.dictionary import SpellingDictionary, to_text
from fairseq_para.data.folded_task import FoldedTask
from fairseq_para.data.folding import Folding
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.triples import TripleDataset
from fairseq_para.decoding import validation
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.defaults import max_output_words
from fairseq_para.errors import InputError
from fairseq_para.tasks.lexicon import Lexicon, read_checkpoint, starting_checkpoint

logger = logging.getLogger(__name__)


def _flag(default: Any, text: str, **metadata: str) -> Any:
    return field(default=default, metadata={"help": text, **metadata})


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045
@dataclass
class ParaphraseMultitaskConfig(FairseqDataclass):
    data: Optional[str] = _flag(None, "the data-bin that fairseq-preprocess wrote")
    source_lang: Optional[str] = _flag(None, "source suffix", argparse_alias="-s")
    target_lang: Optional[str] = _flag(None, "target suffix", argparse_alias="-t")
    max_source_positions: int = _flag(MAX_WORDS + 1, "most words in a source, with its end")
    max_target_positions: int = _flag(MAX_WORDS + 1, "most words in a target, with its end")
    no_shorten_targets: bool = _flag(False, "do not join target words that always come together")
    eval_bleu: bool = _flag(False, "report BLEU beside exact match in validation")
    eval_bleu_args: str = _flag("{}", "decoding flags for validation as JSON; the beam is 1")
    eval_bleu_remove_bpe: Optional[str] = _flag(
        None, "remove BPE before validation BLEU", argparse_const="@@ "
    )
    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")


@register_task("paraphrase_multitask", dataclass=ParaphraseMultitaskConfig)
class ParaphraseMultitaskTask(FairseqTask):
    """fairseq's commands see spelled text through this task; models see it folded."""

    def __init__(self, cfg: ParaphraseMultitaskConfig) -> None:
        super().__init__(cfg)
        self.data_bin = DataBin(cfg.data or "", cfg.source_lang, cfg.target_lang)
        self.lexicon: Lexicon | None = None
        self._folding: Folding | None = None

    # Dictionaries

    @classmethod
    def build_dictionary(
        cls,
        filenames: Iterable[str],
        workers: int = 1,
        threshold: int = -1,
        nwords: int = -1,
        padding_factor: int = 8,
    ) -> SpellingDictionary:
        return SpellingDictionary.build(filenames, threshold, nwords, padding_factor)

    @classmethod
    def load_dictionary(cls, filename: str) -> SpellingDictionary:
        return SpellingDictionary.load(filename)

    @property
    def source_dictionary(self) -> SpellingDictionary:
        return self.data_bin.source_dictionary

    @property
    def target_dictionary(self) -> SpellingDictionary:
        return self.data_bin.target_dictionary

    @property
    def folding(self) -> Folding:
        if self._folding is None:
            source, target = self.source_dictionary.words, self.target_dictionary.words
            self._folding = Folding(source, target, self._get_lexicon().phrases)
        return self._folding

    def _get_lexicon(self) -> Lexicon:
        if self.lexicon is None:
            sources, targets = self.data_bin.paired_split(self.cfg.train_subset)
            rows = () if self.cfg.no_shorten_targets else zip(sources, targets, strict=True)
            self.lexicon = Lexicon(
                self.source_dictionary.word_symbols(),
                self.target_dictionary.word_symbols(),
                phrases=learn_phrases(rows),
                longest_target=max(map(len, targets)),
            )
            logger.info(f"targets are shortened with {len(self.lexicon.phrases):,} phrases")
        return self.lexicon

    def state_dict(self) -> dict[str, Any]:
        return self._get_lexicon().to_state()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        lexicon = Lexicon.from_state(state_dict)
        ours = self.source_dictionary.word_symbols(), self.target_dictionary.word_symbols()
        if (lexicon.source_words, lexicon.target_words) != ours:
            raise InputError(
                f"the checkpoint has other dictionaries than {self.cfg.data}; "
                "binarize with its --srcdict and --tgtdict, or train in a new --save-dir"
            )
        if self.lexicon is not None and self.lexicon.phrases != lexicon.phrases:
            raise InputError("the models of an ensemble must shorten targets in the same way")
        self.lexicon = lexicon

    # Data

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

    def max_positions(self) -> tuple[int, int]:
        return self.cfg.max_source_positions, self.cfg.max_target_positions

    # Training

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not from_checkpoint:
            _refuse_half_precision_that_needs_a_gpu(cfg)
            self._restore(starting_checkpoint(cfg))
        return FoldedTask(self.folding).build_model(cfg, from_checkpoint)

    def _restore(self, checkpoint: str | None) -> None:
        """The trainer restores weights but not the task, and the weights fix the phrases."""
        if checkpoint:
            self.load_state_dict(read_checkpoint(checkpoint).get("task_state", {}))
            if self.cfg.no_shorten_targets and self.folding.phrases:
                raise InputError(f"{checkpoint} shortens targets; leave out --no-shorten-targets")

    def build_criterion(self, cfg: Any) -> Any:
        name = getattr(cfg, "_name", None) or cfg.criterion
        if self.folding.copies and name.startswith("label_smoothed"):
            raise InputError(
                f"--criterion {name} cannot smooth copied words; "
                "use --criterion paraphrase_multitask --label-smoothing"
            )
        return FoldedTask(self.folding).build_criterion(cfg)

    def train_step(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().train_step(sample["folded"], *args, **kwargs)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        loss, sample_size, log = super().valid_step(sample["folded"], model, criterion)
        generator = self.build_generator([model], self._validation_flags())
        sources, references = self._words(sample)
        outputs = [beam[0].words for beam in generator.decode(sources)]
        log |= validation.count_matches(outputs, references)
        if self.cfg.eval_bleu:
            log |= validation.count_ngrams(self._for_bleu(outputs), self._for_bleu(references))
        return loss, sample_size, log

    def _validation_flags(self) -> Namespace:
        flags = {"beam": 1, "max_len_b": max_output_words(self._get_lexicon().longest_target)}
        try:
            return Namespace(**flags | json.loads(self.cfg.eval_bleu_args))
        except (ValueError, TypeError) as error:
            raise InputError('--eval-bleu-args must be JSON, such as {"beam": 5}') from error

    def _for_bleu(self, rows: Sequence[list[str]]) -> list[str]:
        return [
            data_utils.post_process(to_text(row), self.cfg.eval_bleu_remove_bpe) for row in rows
        ]

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation.log_scores(logging_outputs)

    # Decoding

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> WordGenerator:
        return WordGenerator(models, self.folding, args)

    def inference_step(
        self,
        generator: WordGenerator,
        models: list[Any],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        sources, references = self._words(sample)
        beams = generator.decode(sources, references or None)
        passing_ids = self.target_dictionary.passing_ids
        if references:
            # fairseq-generate scores against this tensor, which must count words as well.
            ids = [passing_ids(reference) for reference in references]
            sample["target"] = data_utils.collate_tokens(ids, self.target_dictionary.pad())
        return [
            [
                {
                    "tokens": passing_ids(hypothesis.words),
                    "score": generator.score_of(hypothesis),
                    "positional_scores": hypothesis.log_probs,
                    "attention": torch.empty(0)
                    if hypothesis.attention is None
                    else hypothesis.attention.T,
                    "alignment": hypothesis.alignment(generator.args.print_alignment),
                }
                for hypothesis in beam
            ]
            for beam in beams
        ]

    def _words(self, sample: dict[str, Any]) -> tuple[list[list[str]], list[list[str]]]:
        """A batch's sources, and its references if it has any."""
        sources = [self.source_dictionary.read(row) for row in sample["net_input"]["src_tokens"]]
        targets = () if sample.get("target") is None else sample["target"]
        return sources, [self.target_dictionary.read(row) for row in targets]


def _refuse_half_precision_that_needs_a_gpu(args: Any) -> None:
    on_cpu = getattr(args, "cpu", False) or not torch.cuda.is_available()
    flattens = getattr(args, "fp16", False) and not (
        args.memory_efficient_fp16 or args.fp16_no_flatten_grads
    )
    if on_cpu and flattens:
        raise InputError(
            "--fp16 needs a GPU; on a CPU, leave it out or use --memory-efficient-fp16"
        )
