"""What the training rows are like, as far as the settings and the notes of `fit` depend on it."""

from collections.abc import Iterator, Sequence

from fairseq_para.datasets.rows import Row
from fairseq_para.text.codec import TextCodec, fitted_rows
from fairseq_para.text.interface import Tokens
from fairseq_para.text.names import wordings_and_frames


class RowStatistics:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._codec = TextCodec.fit([(row.source, row.target) for row in rows])
        self._tokens = [*self._encoded(rows)]
        self._frames = set(wordings_and_frames(self._tokens))
        self.lengths = [max(map(len, sides)) for sides in self._tokens]
        self.wordings = len(self._frames)  # Rows that differ only in their names count once.
        self.is_free_text = self._codec.is_free_text

    def has_paraphrases(self) -> bool:
        has_groups = any(row.group for row in self._rows)
        wording: dict[str, str] = {}
        for row in self._rows:
            key = row.group if has_groups else row.target
            if row.paraphrase not in ("", row.source):
                return True
            if key and wording.setdefault(key, row.source) != row.source:
                return True
        return not has_groups and self.wordings > len({meaning for _, meaning in self._frames})

    def unwritable_share(self, rows: Sequence[Row]) -> float:
        """Of `rows`, those whose target has a token that the model can neither write nor copy."""
        known = {token for _, target in self._tokens for token in target}
        written = ({*target}.difference(source) for source, target in self._encoded(rows))
        return sum(not tokens <= known for tokens in written) / len(rows)

    def count_worded_alike(self, rows: Sequence[Row]) -> int:
        """Of `rows`, those that differ from a training row only in their names."""
        sample = [self._tokens[row] for row in fitted_rows(len(self._tokens))]
        frames = wordings_and_frames([*sample, *self._encoded(rows)])
        return sum(map({*frames[: len(sample)]}.__contains__, frames[len(sample) :]))

    def _encoded(self, rows: Sequence[Row]) -> Iterator[tuple[Tokens, Tokens]]:
        for row in rows:
            source = self._codec.encode_source(row.source)
            yield [*source], self._codec.encode_target(source, row.target)
