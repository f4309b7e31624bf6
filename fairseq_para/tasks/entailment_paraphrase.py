"""The task `entailment_paraphrase`: given a relation and X, write a paraphrase Y."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Optional

from fairseq.tasks import register_task
from torch import Tensor

from fairseq_para.config import flag
from fairseq_para.criterions.erap import ErapCriterion
from fairseq_para.data.dictionary import to_symbol, to_text
from fairseq_para.data.pieces import PieceIndexer, Pieces
from fairseq_para.data.prose import Prose, ProseDictionary, ProseIndexer, ProseSentences
from fairseq_para.data.sentences import Sentences
from fairseq_para.data.triples import TripleDataset
from fairseq_para.decoding import validation
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.decoding.limits import PARAPHRASE_LENGTH
from fairseq_para.entailment.pairs import parse_request
from fairseq_para.entailment.relations import EQUIVALENT, parse_relation
from fairseq_para.errors import InputError
from fairseq_para.models.para_pretrained import generator_choice
from fairseq_para.pretrained.files import tokenizer_file
from fairseq_para.pretrained.loading import generator_family
from fairseq_para.registered import PARAPHRASING, PRETRAINED
from fairseq_para.rewards.similarity import document_counts
from fairseq_para.tasks.codec_task import CodecConfig, CodecTask, criterion_name
from fairseq_para.tasks.lexicon import Lexicon


# fairseq's configuration cannot read `str | None`.
# ruff: noqa: UP045
@dataclass
class EntailmentParaphraseConfig(CodecConfig):
    relation: Optional[str] = flag(None, "equivalent, forward or reverse, for every row")
    relation_unaware: bool = flag(False, "train a model that is not told the relation")


@register_task(PARAPHRASING, dataclass=EntailmentParaphraseConfig)
class EntailmentParaphraseTask(CodecTask):
    name = PARAPHRASING
    dictionary_class = ProseDictionary

    def __init__(self, cfg: EntailmentParaphraseConfig) -> None:
        super().__init__(cfg)
        self._relation = parse_relation(cfg.relation, "--relation") if cfg.relation else ""
        self._stored_awareness: bool | None = None
        self._restored_tuning: dict[str, Any] | None = None  # None if no checkpoint was restored.
        self._tuner: ErapCriterion | None = None
        self._pieces: Pieces | None = None  # Of a pretrained generator.

    @cached_property
    def indexer(self) -> ProseIndexer:
        aware = self._stored_awareness
        aware = not self.cfg.relation_unaware if aware is None else aware
        if self._pieces:
            return PieceIndexer(self._pieces, aware)
        return ProseIndexer(self.source_dictionary.words, self.target_dictionary.words, aware)

    def _learn_lexicon(self) -> Lexicon:
        return Lexicon(*self._word_lists(), phrases=[], longest_target=0)

    def _check_words(self, lexicon: Lexicon) -> None:
        if not self._pieces:  # A pretrained generator reads text, however it was spelled.
            super()._check_words(lexicon)

    def _learn_pieces(self, pieces: Pieces, args: Any) -> None:
        sides = (map(to_text, side) for side in self.data_bin.paired_split(self.cfg.train_subset))
        pairs: Any = zip(*sides, strict=True)
        self._pieces = pieces.also_writing(pairs, args.pretrained_pieces)

    def _build_new_model(self, args: Any) -> Any:
        if _is_pretrained(args):
            generator_family(choice := generator_choice(args))
            self._learn_pieces(Pieces(tokenizer_file(choice)), args)
        return super()._build_new_model(args)

    @cached_property
    def _document_counts(self) -> dict[str, int]:
        sources, _ = self.data_bin.split(self.cfg.train_subset)
        return document_counts(map(to_text, sources))

    # Checkpoints

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "aware": self.indexer.aware,
            "document_counts": self._document_counts,
            "tuning": self._tuner.run_state() if self._tuner else {},
            "pieces": self._pieces and asdict(self._pieces),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pieces = Pieces(**state_dict["pieces"]) if state_dict.get("pieces") else None
        if self._stored_awareness is not None and pieces != self._pieces:
            raise InputError("the models of an ensemble must write the same pieces")
        self._pieces = pieces
        super().load_state_dict(state_dict)
        if self._stored_awareness not in (None, state_dict["aware"]):
            raise InputError("the models of an ensemble must all be told the relation, or none")
        self._stored_awareness, self._restored_tuning = state_dict["aware"], state_dict["tuning"]
        self._document_counts = state_dict["document_counts"]

    def _restore(self, state: dict[str, Any], checkpoint: str, args: Any) -> None:
        super()._restore(state, checkpoint, args)
        self._stored_awareness = None  # In training the flag decides.
        if _is_pretrained(args) != bool(self._pieces):
            needs = "needs" if self._pieces else "was not built with"
            raise InputError(f"{checkpoint} {needs} --arch {PRETRAINED}")
        if checkpoint == args.finetune_from_model or args.reset_optimizer:
            self._restored_tuning = {}
            del self._document_counts  # To be counted again, on the new data.
            if self._pieces:
                self._learn_pieces(self._pieces, args)

    def build_criterion(self, cfg: Any) -> Any:
        if criterion_name(cfg) != "erap":
            return super().build_criterion(cfg)
        if self._restored_tuning is None:
            raise InputError("--criterion erap tunes a trained model; give --finetune-from-model")
        self._tuner = tuner = super().build_criterion(cfg)
        tuner.begin(self._document_counts, self._restored_tuning)
        return tuner

    # Data

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        is_decoding = "task_cfg" in kwargs  # Only fairseq-generate passes it.
        sources, targets = (self.data_bin.split if is_decoding else self.data_bin.paired_split)(
            split
        )
        relations = []
        if self._relation:
            relations = [self._relation] * len(sources)
        elif self.indexer.aware or self._tuner:
            relations = self.data_bin.relations(split, sources)
        is_training = split == self.cfg.train_subset and not is_decoding
        self.datasets[split] = TripleDataset(
            split,
            self.indexer,
            ProseSentences(sources, self.indexer, relations),
            None if targets is None else ProseSentences(targets, self.indexer),
            training_seed=self.cfg.seed if is_training else None,
            is_decoded=not is_training or self._is_validated(split),
        )

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        # An unaware model heeds no relation, and an empty line must not end a session.
        for_all = self._relation or (None if self.indexer.aware else EQUIVALENT)
        tokens = []
        for line in lines:
            text, _, relation = parse_request(line, for_all, f"the line {line[:40]!r}")
            ids = self.source_dictionary.encode_line(encode_fn(text), add_if_not_exist=False)
            tokens.append(self.source_dictionary.with_relation(ids.long(), relation or EQUIVALENT))
        return tokens, [len(ids) for ids in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **kwargs: Any
    ) -> TripleDataset:
        typed = Sentences(src_tokens, self.source_dictionary)
        return TripleDataset("", self.indexer, ProseSentences(typed, self.indexer))

    # Text in and out

    def _read(self, ids: Tensor, dictionary: ProseDictionary) -> Prose:
        return dictionary.read_prose(ids, self.indexer)

    def _printed(self, words: list[str], source: Prose) -> list[str]:
        return [*map(to_symbol, source.rewritten(words).split())]

    def _printed_reference(self, reference: Prose) -> list[str]:
        return [*map(to_symbol, reference.text.split())]

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> WordGenerator:
        if getattr(args, "print_alignment", None):
            raise InputError("--print-alignment is not supported by this task: it splits words")
        return super().build_generator(models, args)

    def _validation_limits(self) -> dict[str, Any]:
        return PARAPHRASE_LENGTH

    def _validation_counts(self, sources: Any, outputs: Any, references: Any) -> dict[str, int]:
        return validation.count_paraphrases(
            [source.text for source in sources],
            [source.rewritten(output) for source, output in zip(sources, outputs, strict=True)],
            [reference.text for reference in references],
        )


def _is_pretrained(args: Any) -> bool:
    return getattr(args, "arch", None) == PRETRAINED
