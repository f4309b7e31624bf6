"""What both tasks share: fairseq's commands see spelled text, and models see it folded."""

import json
import logging
import math
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Optional

import torch
from fairseq.data import data_utils
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask
from omegaconf import II
from torch import Tensor

from fairseq_para.config import flag
from fairseq_para.data.data_bin import DataBin
from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.model_task import ModelTask
from fairseq_para.decoding import validation
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.errors import InputError
from fairseq_para.files.reading import MAX_WORDS
from fairseq_para.models import presets
from fairseq_para.models.vectors import starting_vectors
from fairseq_para.patches.checkpoints import read_checkpoint
from fairseq_para.tasks.lexicon import Lexicon, starting_checkpoint, task_of

logger = logging.getLogger(__name__)

_SIZE = re.compile(r"(en|de)coder_(\w+_(dim|size)|layers|attention_heads)")


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045
@dataclass
class CodecConfig(FairseqDataclass):
    data: Optional[str] = flag(None, "the data-bin that fairseq-preprocess wrote")
    source_lang: Optional[str] = flag(None, "source suffix", argparse_alias="-s")
    target_lang: Optional[str] = flag(None, "target suffix", argparse_alias="-t")
    max_source_positions: int = flag(MAX_WORDS + 1, "most words in a source, with its end")
    max_target_positions: int = flag(MAX_WORDS + 1, "most words in a target, with its end")
    eval_bleu_args: str = flag("{}", "decoding flags for validation as JSON; the beam is 1")
    split_batches: bool = flag(False, "--batch-size counts the rows of all workers together")
    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")
    valid_subset: str = II("dataset.valid_subset")


class CodecTask(FairseqTask):
    name: str
    dictionary_class = ByteFallbackDictionary

    def __init__(self, cfg: CodecConfig) -> None:
        super().__init__(cfg)
        languages = cfg.source_lang, cfg.target_lang
        self.data_bin = DataBin(cfg.data or "", *languages, self.dictionary_class)
        self._lexicon: Lexicon | None = None
        self._pretrained: dict[str, str] | None = None

    # What each task supplies

    @property
    def indexer(self) -> Indexer:
        raise NotImplementedError

    def _learn_lexicon(self) -> Lexicon:
        raise NotImplementedError

    def _training_wordings(self) -> Iterable[Sequence[str]]:
        return self.data_bin.split(self.cfg.train_subset)[0]

    def _read(self, ids: Tensor, dictionary: Any) -> Any:
        """The words that a model is to see of one spelled sentence."""
        return dictionary.read(ids)

    def _printed(self, words: list[str], source: Any) -> list[str]:
        """The inverse: the words that users are to see of an output."""
        return words

    def _printed_reference(self, reference: Any) -> list[str]:
        return reference

    def _validation_limits(self) -> dict[str, Any]:
        raise NotImplementedError

    def _validation_counts(self, sources: Any, outputs: Any, references: Any) -> dict[str, int]:
        raise NotImplementedError

    # Dictionaries

    @classmethod
    def build_dictionary(
        cls,
        filenames: Iterable[str],
        workers: int = 1,
        threshold: int = -1,
        nwords: int = -1,
        padding_factor: int = 8,
    ) -> ByteFallbackDictionary:
        return cls.dictionary_class.build(filenames, threshold, nwords, padding_factor)

    @classmethod
    def load_dictionary(cls, filename: str) -> ByteFallbackDictionary:
        return cls.dictionary_class.load(filename)

    @property
    def source_dictionary(self) -> Any:
        return self.data_bin.source_dictionary

    @property
    def target_dictionary(self) -> Any:
        return self.data_bin.target_dictionary

    @property
    def lexicon(self) -> Lexicon:
        if self._lexicon is None:
            self._lexicon = self._learn_lexicon()
        return self._lexicon

    def _word_lists(self) -> tuple[list[str], list[str]]:
        return self.source_dictionary.word_symbols(), self.target_dictionary.word_symbols()

    def max_positions(self) -> tuple[int, int]:
        return self.cfg.max_source_positions, self.cfg.max_target_positions

    # Checkpoints

    def state_dict(self) -> dict[str, Any]:
        return self.lexicon.to_state() | {"task": self.name, "pretrained": self._pretrained}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        lexicon = Lexicon.from_state(state_dict)
        if task_of(state_dict) != self.name:
            raise InputError(f"the checkpoint needs --task {task_of(state_dict)}")
        self._check_words(lexicon)
        self._lexicon, self._pretrained = lexicon, state_dict.get("pretrained")

    def _check_words(self, lexicon: Lexicon) -> None:
        if (lexicon.source_words, lexicon.target_words) != self._word_lists():
            raise InputError(
                f"the checkpoint has other dictionaries than {self.cfg.data}; "
                "binarize with its --srcdict and --tgtdict, or train in a new --save-dir"
            )
        if (
            self._lexicon
            and replace(self._lexicon, longest_target=lexicon.longest_target) != lexicon
        ):
            raise InputError("the models of an ensemble must shorten targets in the same way")

    def _restore(self, state: dict[str, Any], checkpoint: str, args: Any) -> None:
        """The trainer restores weights but not the task."""
        self.load_state_dict(state)

    # Training

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not from_checkpoint:
            _refuse_half_precision_that_needs_a_gpu(cfg)
            if checkpoint := starting_checkpoint(cfg):
                stored = read_checkpoint(checkpoint)
                self._restore(stored.get("task_state", {}), checkpoint, cfg)
                _take_shape(cfg, stored["cfg"].model, checkpoint)
                _stop_if_finished(cfg, stored, checkpoint)
            else:
                return self._build_new_model(cfg)
        return ModelTask(self.indexer, self._pretrained).build_model(cfg, from_checkpoint)

    def _build_new_model(self, args: Any) -> Any:
        vectors = starting_vectors(args, self.indexer.source, self._training_wordings)
        model = ModelTask(self.indexer).build_model(args)
        if vectors:
            vectors.copy_into(model.encoder.embedding)
        self._pretrained = getattr(model, "pretrained_files", None)
        return model

    def build_criterion(self, cfg: Any) -> Any:
        name = criterion_name(cfg)
        if self.indexer.copies and name.startswith("label_smoothed"):
            raise InputError(
                f"--criterion {name} cannot smooth copied words; "
                "use --criterion paraphrase_multitask --label-smoothing"
            )
        return ModelTask(self.indexer).build_criterion(cfg)

    def _is_validated(self, split: str) -> bool:
        return split in self.cfg.valid_subset.split(",")

    def get_batch_iterator(self, *args: Any, **kwargs: Any) -> Any:
        if self.cfg.split_batches and kwargs.get("max_sentences"):
            kwargs["max_sentences"] = math.ceil(
                kwargs["max_sentences"] / kwargs.get("num_shards", 1)
            )
        return super().get_batch_iterator(*args, **kwargs)

    def train_step(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        return super().train_step(sample["model_input"], *args, **kwargs)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        loss, sample_size, log = super().valid_step(sample["model_input"], model, criterion)
        generator = self._validation_generator(model, sample)
        sources, references = self._words(sample)
        outputs = [beam[0].words for beam in generator.decode(sources)]
        return loss, sample_size, log | self._validation_counts(sources, outputs, references)

    def _validation_generator(self, model: Any, sample: dict[str, Any]) -> WordGenerator:
        return self.build_generator([model], self._validation_flags())

    def _validation_flags(self) -> Namespace:
        flags = {"beam": 1} | self._validation_limits()
        try:
            return Namespace(**flags | json.loads(self.cfg.eval_bleu_args))
        except (ValueError, TypeError) as error:
            raise InputError('--eval-bleu-args must be JSON, such as {"beam": 5}') from error

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation.log_scores(logging_outputs)

    # Decoding

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> WordGenerator:
        return WordGenerator(models, self.indexer, args)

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
            ids = [passing_ids(self._printed_reference(reference)) for reference in references]
            sample["target"] = data_utils.collate_tokens(ids, self.target_dictionary.pad())
        return [
            [
                {
                    "tokens": passing_ids(self._printed(hypothesis.words, source)),
                    "score": generator.score_of(hypothesis),
                    "positional_scores": hypothesis.log_probs,
                    "attention": torch.empty(0)
                    if hypothesis.attention is None
                    else hypothesis.attention.T,
                    "alignment": hypothesis.alignment(generator.args.print_alignment),
                }
                for hypothesis in beam
            ]
            for beam, source in zip(beams, sources, strict=True)
        ]

    def _words(self, sample: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """A batch's sources, and its references if it has any."""
        sources = sample["net_input"]["src_tokens"]
        targets = () if sample.get("target") is None else sample["target"]
        return (
            [self._read(row, self.source_dictionary) for row in sources],
            [self._read(row, self.target_dictionary) for row in targets],
        )


def criterion_name(cfg: Any) -> str:
    return getattr(cfg, "_name", None) or cfg.criterion


def _take_shape(args: Any, stored: Any, checkpoint: str) -> None:
    """The weights fix a model's shape, so a run that goes on from them need not repeat it."""
    for name, absent in presets.OPTIONAL_PARTS.items():
        if not hasattr(args, name):
            continue
        given, fixed = getattr(args, name), getattr(stored, name, absent)
        # Buckets are a size like those below, and a pretrained model's folder may have moved.
        is_free = name == "spelling_buckets" or (name == "pretrained_encoder" and fixed)
        if given not in (absent, fixed) and not is_free:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{checkpoint} was not built with {flag} {given}; train a new model")
        setattr(args, name, fixed)
    for name in filter(_SIZE.fullmatch, vars(args)):
        setattr(args, name, getattr(stored, name, getattr(args, name)))


def _stop_if_finished(args: Any, stored: dict[str, Any], checkpoint: str) -> None:
    """fairseq looks at --max-update only after an update, so each rerun would add one."""
    resumes = checkpoint != args.finetune_from_model and not args.reset_optimizer
    updates = stored["optimizer_history"][-1]["num_updates"]
    if resumes and "last_optimizer_state" in stored and 0 < args.max_update <= updates:
        logger.info(f"{checkpoint} has had all {updates:,} updates; raise --max-update for more")
        sys.exit(0)


def _refuse_half_precision_that_needs_a_gpu(args: Any) -> None:
    on_cpu = getattr(args, "cpu", False) or not torch.cuda.is_available()
    flattens = getattr(args, "fp16", False) and not (
        args.memory_efficient_fp16 or args.fp16_no_flatten_grads
    )
    if on_cpu and flattens:
        raise InputError(
            "--fp16 needs a GPU; on a CPU, leave it out or use --memory-efficient-fp16"
        )
