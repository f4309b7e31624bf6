"""Gives a new `para_lstm` the weights of an older one whose vocabularies are other ones.

A row of a table goes to the row of the same word or slot. New words keep their fresh rows.
"""

from collections.abc import Hashable, Mapping, Sequence

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_para.data.indexer import Indexer
from fairseq_para.text.hiding import hidden


@torch.no_grad()
def inherit_weights(
    model: BaseFairseqModel, indexer: Indexer, stored: Mapping[str, Tensor], older: Indexer
) -> None:
    new_rows, old_rows = _row_names(indexer), _row_names(older)
    for name, weight in model.state_dict().items():
        layer = name.rpartition(".")[0]
        if name not in stored:  # As when only the new model has ParaGen's decoder.
            continue
        if layer not in new_rows:
            weight.copy_(stored[name])
            continue
        place = {row: number for number, row in enumerate(old_rows[layer][: len(stored[name])])}
        rows = enumerate(new_rows[layer][: len(weight)])
        ours, theirs = torch.tensor([(n, place[row]) for n, row in rows if row in place]).T
        weight[ours] = stored[name][theirs].to(weight)


def _row_names(indexer: Indexer) -> dict[str, Sequence[Hashable]]:
    written, slots = indexer.target.symbols, indexer.spans.slots if indexer.spans else []
    pointers = [("start",), ("end",)] if indexer.spans else []
    tags = [None, *((slot, part) for slot in (None, *slots) for part in "BI")]
    paraphrased = [*map(hidden, indexer.paraphrase.symbols)]
    return {
        "encoder.embedding": [*map(hidden, indexer.source.symbols)],
        "decoder.network.embedding": [*written, *pointers],
        "decoder.network.vocabulary": written,
        "decoder.network.tagger.output": tags,
        "paraphrase_decoder.embedding": paraphrased,
        "paraphrase_decoder.vocabulary": paraphrased,
    }
