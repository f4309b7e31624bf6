"""What a batch holds. fairseq moves and halves plain dictionaries, so these are no classes."""

from typing import TypedDict

from torch import Tensor

from fairseq_para.modules.char_ngrams import Grams


class NetInput(TypedDict, total=False):
    src_tokens: Tensor  # (batch, source)
    src_lengths: Tensor  # (batch,)
    prev_output_tokens: Tensor  # (batch, steps)
    copy_ids: Tensor | None  # (batch, source): see `modules.copying`
    texts: list[str]
    grams: Grams
    # For a pretrained generator:
    present: Tensor  # (batch, prompt and source), false at padding
    slot_pieces: Tensor  # (batch, source)


class Paraphrases(NetInput, total=False):
    rows: Tensor  # (pairs,): the rows of the batch that have a paraphrase
    target: Tensor  # (pairs, steps)
    ntokens: int


class Batch(TypedDict, total=False):
    net_input: NetInput
    nsentences: int
    target: Tensor  # (batch, steps)
    ntokens: int
    paraphrases: Paraphrases | None
    meanings: Tensor  # (batch, kinds): rows mean the same if they agree in any column
    # For a paraphraser:
    texts: list[str]
    relations: list[str]


class Sample(TypedDict, total=False):
    """What fairseq's commands get: the stored text, which they print, and the model's batch."""

    id: Tensor
    nsentences: int
    net_input: NetInput
    target: Tensor | None
    model_input: Batch
