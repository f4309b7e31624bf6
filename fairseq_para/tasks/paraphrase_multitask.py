"""The task `paraphrase_multitask`: map a source to a target, helped by the source's paraphrases."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Optional

from fairseq.criterions import FairseqCriterion
from fairseq.data import data_utils
from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.models import BaseFairseqModel
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_para.config import flag
from fairseq_para.data.batches import Sample
from fairseq_para.data.lexicon import Lexicon
from fairseq_para.data.negatives import HardNegatives
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.splits import Split
from fairseq_para.data.triples import Training, TripleDataset
from fairseq_para.data.vocabulary import vocabularies
from fairseq_para.decoding import validation
from fairseq_para.decoding.generator import TokenGenerator
from fairseq_para.decoding.limits import max_output_tokens
from fairseq_para.errors import InputError, quoted
from fairseq_para.registered import MULTITASK
from fairseq_para.tasks.codec_task import CodecConfig, CodecTask
from fairseq_para.tasks.restoring import resumes
from fairseq_para.text.codec import TOKENS_A_WORD, TextCodec, domain_of, fitted_rows
from fairseq_para.text.interface import Codec, Tokens
from fairseq_para.text.names import WordRoles, word_roles
from fairseq_para.text.phrases import learn_phrases
from fairseq_para.text.segments import learn_segments
from fairseq_para.text.shortening import Shortening
from fairseq_para.text.spans import SpanRules
from fairseq_para.text.stored import Stored
from fairseq_para.text.subwords import KINDS, SUBWORD_COUNT, Subwords
from fairseq_para.text.swapping import NameSwapper

logger = logging.getLogger(__name__)

# Of each list of values. The words of later ones are read by their characters alone.
MAX_LISTED_NAMES = 5000

TargetNames: Any = ChoiceEnum(["words", "spans"])
Matching: Any = ChoiceEnum(["exact", "names"])
SubwordKinds: Any = ChoiceEnum(["none", *KINDS])


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045, RUF009
@dataclass
class ParaphraseMultitaskConfig(CodecConfig):
    no_shorten_targets: bool = flag(False, "do not join target tokens that always come together")
    target_names: TargetNames = flag(
        "words", "spans: find the names that targets copy, never write them, and join the rest"
    )
    unconstrained: bool = flag(False, "with --copy-attention span: allow malformed outputs")
    name_swapping: float = flag(0.0, "the share of training rows that get another name each epoch")
    paraphrase_matching: Matching = flag(
        "exact", "names: rows whose targets match up to their copied names are paraphrases too"
    )
    hard_negatives: bool = flag(
        False, "contrast each row with a similar wording of another meaning, too"
    )
    subwords: SubwordKinds = flag("none", "split tokens into pieces, for free text")
    subword_count: int = flag(SUBWORD_COUNT, "at most about this many pieces")
    domains: bool = flag(False, "each source begins with its domain, a colon and a space")
    inherit_from: Optional[str] = flag(
        None, "learn new vocabularies, and take this checkpoint's weights for all that it knows"
    )
    eval_bleu: bool = flag(False, "report BLEU beside exact match in validation")
    eval_bleu_remove_bpe: Optional[str] = flag(
        None, "remove BPE before validation BLEU", argparse_const="@@ "
    )


@register_task(MULTITASK, dataclass=ParaphraseMultitaskConfig)
class ParaphraseMultitaskTask(CodecTask):
    name = MULTITASK
    _uses_paraphrases = True
    _uses_negatives = False
    _training_split: Split | None = None

    # The codec

    def _learn_lexicon(self, args: Namespace) -> Lexicon:
        codec = self._with_chosen_stages(self.data_bin.codec(self.cfg.train_subset))
        self._training_split = train = self._encoded(codec, self.cfg.train_subset)
        counts = self.source_dictionary.words.count[self.source_dictionary.nspecial :]
        lexicon = Lexicon(codec, *self._word_lists(), source_counts=counts)
        if isinstance(codec, TextCodec):
            explicit = self.data_bin.explicit_paraphrases(self.cfg.train_subset, codec, train)
            read, written = vocabularies(codec, self.data_bin, train, explicit or ())
            for listed in self.data_bin.values(self.cfg.train_subset, codec).values():
                read.update(token for name in listed[:MAX_LISTED_NAMES] for token in name)
            lexicon = Lexicon(codec, [*read], [*written], source_counts=[*read.values()])
        copying = getattr(args, "copy_attention", "none")
        finds_names = str(self.cfg.target_names) == "spans" and copying != "none"
        if names := self._word_roles.only_in_names if finds_names else []:
            logger.info(f"{len(names):,} tokens are only ever copied")
        codec = replace(codec, shortening=self._learn_shortening(train, finds_names))
        return replace(
            lexicon,
            codec=codec,
            names=names,
            spans=self._learn_spans(codec, train) if copying == "span" else None,
            longest_target=max(len(target) for _, target in train.pairs()),
        )

    def _learn_spans(self, codec: Codec, train: Split) -> SpanRules:
        spans = SpanRules(sorted(self._word_roles.keywords)).with_slots_of(_short(codec, train))
        if self.cfg.unconstrained or not isinstance(codec, TextCodec) or codec.is_free_text:
            return spans
        spans = spans.with_structure_of(_short(codec, train), codec.notation.quoting.quotes)
        logger.info(f"the targets show {'a' if spans.structure else 'no'} structure to keep to")
        return spans

    def _with_chosen_stages(self, codec: Codec) -> Codec:
        name, kind = self.cfg.train_subset, str(self.cfg.subwords)
        if not (self.cfg.domains or kind in KINDS):
            return codec
        if not isinstance(codec, TextCodec):
            raise InputError(
                f"--subwords and --domains need new dictionaries; binarize {self.cfg.data} again, "
                "without --srcdict and --tgtdict"
            )
        if self.cfg.domains:
            codec = replace(codec, domains=self._domains())
        if kind in KINDS:
            train = self._encoded(codec, name)
            explicit = self.data_bin.explicit_paraphrases(name, codec, train)
            rows = chain(chain.from_iterable(train.pairs()), explicit or ())
            codec = replace(codec, subwords=Subwords.learn(kind, rows, self.cfg.subword_count))
        return codec

    def _domains(self) -> list[str]:
        sources, _ = self.data_bin.split(self.cfg.train_subset)
        domains = set()
        for row in range(len(sources)):
            if (text := sources.text(row)) and not domain_of(text):
                raise InputError(
                    f"{self.cfg.data}: training row {row + 1} is {quoted(text)}; with --domains, "
                    "begin each source with its domain, as in 'calendar: meetings on friday'"
                )
            domains.add(domain_of(text))
        return sorted(domains - {""})

    def _learn_shortening(self, train: Split, has_spans: bool) -> Shortening:
        if self.cfg.no_shorten_targets:
            return Shortening()
        if has_spans and (segments := learn_segments(train.pairs(), self._word_roles.keywords)):
            logger.info(f"targets are shortened with {len(segments):,} segments between names")
            return Shortening(segments, sorted(self._word_roles.keywords))
        phrases = learn_phrases(train.pairs())
        logger.info(f"targets are shortened with {len(phrases):,} phrases")
        return Shortening(phrases)

    def _restore(self, state: Stored, checkpoint: str, args: Namespace) -> None:
        super()._restore(state, checkpoint, args)
        if self.cfg.no_shorten_targets and self.lexicon.codec.shortening.phrases:
            raise InputError(f"{checkpoint} shortens targets; leave out --no-shorten-targets")
        if (spans := self.lexicon.spans) and not resumes(args, checkpoint):
            rows = _short(self.lexicon.codec, self._split(self.cfg.train_subset, True))
            self._lexicon = replace(self.lexicon, spans=spans.also_allowing(rows))

    def max_positions(self) -> tuple[int, int]:
        source, target = super().max_positions()
        factor = TOKENS_A_WORD if isinstance(self.lexicon.codec, TextCodec) else 1
        return factor * (source - 1) + 1, factor * (target - 1) + 1

    # Data

    def _encoded(self, codec: Codec, name: str) -> Split:
        return Split.encoded(codec, *self.data_bin.paired_split(name))

    def _split(self, name: str, needs_targets: bool) -> Split:
        if not needs_targets:
            return Split.encoded(self.lexicon.codec, *self.data_bin.split(name))
        if name != self.cfg.train_subset:
            return self._encoded(self.lexicon.codec, name)
        self._training_split = self._training_split or self._encoded(self.lexicon.codec, name)
        return self._training_split

    @cached_property
    def _word_roles(self) -> WordRoles:
        return word_roles(self._split(self.cfg.train_subset, True).pairs)

    def build_criterion(self, cfg: Namespace) -> FairseqCriterion:
        criterion = super().build_criterion(cfg)
        self._uses_paraphrases = getattr(criterion, "uses_paraphrases", True)
        self._uses_negatives = getattr(criterion, "uses_negatives", False)
        if self.cfg.hard_negatives and not self._uses_negatives:
            logger.warning("--hard-negatives has no effect without --para-contrast-weight")
        return criterion

    def _training(self, split: Split, is_decoded: bool) -> Training:
        name, share = self.cfg.train_subset, self.cfg.name_swapping
        if not 0 <= share <= 1:
            raise InputError("--name-swapping must be from 0 to 1")
        matches_names = str(self.cfg.paraphrase_matching) == "names"
        keywords = self._word_roles.keywords if matches_names else None
        draws = self.data_bin.paraphrases(name, self.lexicon.codec, split, keywords)
        logger.info(f"{name}: {draws.rows_covered():,} rows have a paraphrase")
        swapper, values = None, self.data_bin.values(name, self.lexicon.codec)
        # A model that cannot copy could not write a new name, and a cache could not hold them all.
        if share and self.indexer.copies and not self.indexer.keeps_stored_names and split.targets:
            sources, targets = split.sources.tokens, split.targets.tokens
            rows = ((sources[row], targets[row]) for row in fitted_rows(len(sources)))
            swapper = NameSwapper(rows, self._word_roles, values)
            logger.info(f"{name}: names are swapped in {len(swapper):,} slots")
        elif share and not values:
            logger.info(f"{name}: this model's names are not swapped")
        elif values:
            raise InputError(
                "lists of values need --name-swapping and a model that copies, with no frozen "
                "--pretrained-encoder and no other --encoder-type"
            )
        used, negatives = draws if self._uses_paraphrases else None, None
        if used and self._uses_negatives and self.cfg.hard_negatives:
            negatives = HardNegatives(used.wordings, used.meanings, used.wording)
        return Training(self.cfg.seed, is_decoded, used, swapper, share, negatives)

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **kwargs: object
    ) -> TripleDataset:
        typed = Split.encoded(self.lexicon.codec, Sentences(src_tokens, self.source_dictionary))
        return TripleDataset("", self.indexer, typed)

    # Decoding

    def build_generator(
        self, models: list[BaseFairseqModel], args: object, **kwargs: object
    ) -> TokenGenerator:
        if self.cfg.unconstrained:
            self.indexer.well_formed = None
        generator, codec = super().build_generator(models, args), self.lexicon.codec
        flags = generator.args
        if (flags.max_len_a, flags.max_len_b) == (0, GenerationConfig.max_len_b):
            flags.max_len_b = max_output_tokens(self.lexicon.longest_target)
        for dictionary in (self.source_dictionary, self.target_dictionary):
            dictionary.ignores_post_process = isinstance(codec, TextCodec) and bool(codec.subwords)
        return generator

    def _validation_generator(self, model: BaseFairseqModel, sample: Sample) -> TokenGenerator:
        generator = self.build_generator([model], self._validation_flags())
        if not self.cfg.eval_bleu:
            # An output this long is no match, and a young model's can loop for hundreds of steps.
            steps = 2 * sample["model_input"]["target"].size(1)
            generator.max_steps = max(steps, generator.args.min_len)
        return generator

    def _validation_counts(
        self, sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]
    ) -> dict[str, int]:
        counts = validation.count_matches(outputs, references)
        if self.cfg.eval_bleu:
            counts |= validation.count_ngrams(self._for_bleu(outputs), self._for_bleu(references))
        return counts

    def _for_bleu(self, texts: Sequence[str]) -> list[str]:
        return [data_utils.post_process(text, self.cfg.eval_bleu_remove_bpe) for text in texts]


def _short(codec: Codec, split: Split) -> Iterator[tuple[Tokens, Tokens]]:
    return ((source, codec.shortening(source, target)) for source, target in split.pairs())
