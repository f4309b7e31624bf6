"""Running text for a paraphraser: stored as its users wrote it, and tokenised only when folded.

The requested relation takes the place of a source's end symbol. So positions and copying are
those of any other sentence, and any encoder can read it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_para.data.dictionary import ByteFallbackDictionary, to_text
from fairseq_para.data.indexer import Indexer, Words
from fairseq_para.data.sentences import Sentences
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS
from fairseq_para.text.sentences import count_tokens, detokenise, tokenise

# No word holds a space, so none can be mistaken for these.
_SYMBOLS = {relation: f"<relation {relation}>" for relation in PARAPHRASE_RELATIONS}
_RELATIONS = {symbol: relation for relation, symbol in _SYMBOLS.items()}


class Prose(list[str]):
    """A sentence's tokens, which remember their text and any relation that is asked of it."""

    def __init__(self, tokens: Iterable[str], text: str, relation: str = "") -> None:
        super().__init__(tokens)
        self.text, self.relation = text, relation

    def rewritten(self, tokens: Words) -> str:
        return detokenise(tokens, like=self.text)


class ProseIndexer(Indexer):
    def __init__(self, source: Dictionary, target: Dictionary, aware: bool) -> None:
        """An unaware model has the relations' symbols too, so that it can learn them later."""
        super().__init__(deepcopy(source), target, phrases=())
        self.aware = aware
        self._ends = {
            name: self.source.add_symbol(symbol, n=0) for name, symbol in _SYMBOLS.items()
        }

    def prose(self, text: str, relation: str = "") -> Prose:
        return Prose(tokenise(text, self.source.indices), text, relation)

    def fits(self, source: Prose) -> bool:
        return True

    def knows(self, source: Prose) -> bool:
        return 2 * sum(token in self.source for token in source) >= len(source)

    def batch_short(self, sources: Sequence[Any], short: Sequence[Words] | None) -> dict[str, Any]:
        return super().batch_short(sources, short) | {
            "texts": [source.text for source in sources],
            "relations": [source.relation for source in sources],
        }

    def _end_of(self, source: Any) -> int:
        return self._ends[source.relation] if self.aware else self.eos


class ProseDictionary(ByteFallbackDictionary):
    """Its words are tokens. Stored text is untokenised all the same: `guitar,` is spelled."""

    @staticmethod
    def count_words(lines: Iterable[str]) -> Counter[str]:
        return count_tokens(lines)

    def with_relation(self, ids: Tensor, relation: str) -> Tensor:
        """fairseq-interactive hands a task nothing but ids, so the relation travels among them."""
        if not relation:
            return ids
        return torch.cat([ids, ids.new_tensor([self.add_symbol(_SYMBOLS[relation], n=0)])])

    def read_prose(self, ids: Tensor, indexer: ProseIndexer) -> Prose:
        symbols = self.read(ids)
        relation = _RELATIONS[symbols.pop()] if symbols and symbols[-1] in _RELATIONS else ""
        return indexer.prose(to_text(symbols), relation)

    def is_printed(self, symbol: str) -> bool:
        return symbol not in _RELATIONS and super().is_printed(symbol)


class _WithRelations(Sequence[Tensor]):
    def __init__(self, sentences: Sentences, relations: Sequence[str]) -> None:
        self._sentences, self._relations = sentences, relations

    def __len__(self) -> int:
        return len(self._sentences)

    def __getitem__(self, row: Any) -> Any:
        dictionary: Any = self._sentences.dictionary
        return dictionary.with_relation(self._sentences.spelled[row], self._relations[row])


class ProseSentences(Sentences):
    dictionary: ProseDictionary

    def __init__(
        self, stored: Sentences, indexer: ProseIndexer, relations: Sequence[str] = ()
    ) -> None:
        spelled = _WithRelations(stored, relations) if relations else stored.spelled
        super().__init__(spelled, stored.dictionary)
        self._indexer = indexer

    def __iter__(self) -> Iterator[list[str]]:
        return (self[row] for row in range(len(self)))

    def _read(self, row: int) -> Prose:
        return self.dictionary.read_prose(self.spelled[row], self._indexer)
