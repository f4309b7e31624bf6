"""What a model's ids mean, and its codec. Each checkpoint carries it, and so works alone."""

from dataclasses import asdict, dataclass, field, replace

from fairseq.data import Dictionary

from fairseq_para.data.dictionary import word_dictionary
from fairseq_para.data.indexer import Indexer
from fairseq_para.data.pieces import PieceIndexer
from fairseq_para.data.relations import RelationIndexer
from fairseq_para.files.versions import check_stamp, digest, stamp
from fairseq_para.registered import MULTITASK
from fairseq_para.text.interface import Codec
from fairseq_para.text.pieces import PieceCodec
from fairseq_para.text.sentences import SentenceCodec
from fairseq_para.text.shortening import Shortening
from fairseq_para.text.spans import SpanRules
from fairseq_para.text.stored import (
    FIRST_FORMAT_WITH_CODEC,
    Stored,
    as_plain_data,
    from_stored,
    spans_from_stored,
    to_stored,
)
from fairseq_para.text.words import WordCodec


@dataclass(frozen=True)
class Lexicon:
    codec: Codec
    source_words: list[str]
    target_words: list[str]
    names: list[str] = field(default_factory=list)  # Tokens that are copied and never written.
    spans: SpanRules | None = None  # For a model that copies each name as a whole.
    aware: bool = False  # Whether a paraphraser is told the relation.
    # These do not change what an id means.
    source_counts: list[int] = field(default_factory=list, compare=False)
    longest_target: int = field(default=0, compare=False)
    dictionaries: str = field(default="", compare=False)  # The digest of its data-bin's.

    def indexer(self) -> Indexer:
        if isinstance(self.codec, PieceCodec):
            return PieceIndexer(self.codec, self.aware)
        source = word_dictionary(self.source_words, self.source_counts)
        target = word_dictionary(self.target_words)
        if isinstance(self.codec, SentenceCodec):
            return RelationIndexer(source, target, self.codec, self.aware)
        return Indexer(source, target, self.codec, self.names, self.spans)

    def counted_in(self, dictionary: Dictionary) -> "Lexicon":
        """Word dropout needs counts, which formats 1 and 2 left in the data-bin."""
        if self.source_counts:
            return self
        counts = [dictionary.count[dictionary.index(word)] for word in self.source_words]
        return replace(self, source_counts=counts)

    def to_state(self) -> dict[str, object]:
        return stamp(**as_plain_data(asdict(self) | {"codec": to_stored(self.codec)}))

    @classmethod
    def from_state(cls, state: Stored, name: object = "the checkpoint") -> "Lexicon":
        check_stamp(state, name)
        entries = {key: state[key] for key in cls.__dataclass_fields__ if key in state}
        if state["format_version"] >= FIRST_FORMAT_WITH_CODEC:
            entries["codec"] = from_stored(state["codec"])
            entries["spans"] = spans_from_stored(state.get("spans"))
        else:
            entries["codec"] = _codec_of_earlier_format(state)
            entries["dictionaries"] = digest_of(state["source_words"], state["target_words"])
        return cls(**entries)


def digest_of(source_words: list[str], target_words: list[str]) -> str:
    return digest([source_words, target_words])


def task_of(state: Stored) -> str:
    return state.get("task", MULTITASK)


def _codec_of_earlier_format(state: Stored) -> Codec:
    if task_of(state) == MULTITASK:
        return WordCodec(shortening=Shortening(state["phrases"], state.get("own_words", [])))
    if state.get("pieces"):
        return PieceCodec(**state["pieces"])
    return SentenceCodec(state["source_words"])
