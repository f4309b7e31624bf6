"""The last step of a fit, which makes the best checkpoint the one file that users ship."""

from collections.abc import Sequence
from dataclasses import asdict

from fairseq_para.datasets.rows import Row
from fairseq_para.decoding.limits import BEAM, DECODING_BATCH
from fairseq_para.evaluation.matching import matches
from fairseq_para.parsing.confidence import Beam, Confidence
from fairseq_para.parsing.row_notes import as_read
from fairseq_para.parsing.searcher import Searcher
from fairseq_para.progress import counting, note
from fairseq_para.text.codec import fitted_rows
from fairseq_para.text.stored import FIRST_FORMAT_WITH_CODEC, as_plain_data
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.stored_model import CALIBRATION, StoredModel
from fairseq_para.training.trainer import rewritten_best

_ROWS_AT_ONCE = 4 * DECODING_BATCH  # Enough to batch by length, and progress still moves.
_ROWS_TO_TRUST = 50


class Finished:
    def __init__(
        self, folder: ModelFolder, device: str | None, train: Sequence[Row], valid: Sequence[Row]
    ) -> None:
        stored = StoredModel(folder.path)
        self.searcher, self._searched = Searcher(stored, device), dict[Row, Beam]()
        if stored.calibration:
            self.confidence = Confidence(**stored.calibration)
            return
        self.confidence = self._calibrated(train, valid)
        # An earlier release's checkpoint stays as it is.
        if stored.task_state["format_version"] >= FIRST_FORMAT_WITH_CODEC:
            with rewritten_best(folder) as state:
                state[CALIBRATION] = as_plain_data(asdict(self.confidence))

    def beams(self, rows: Sequence[Row], split: str) -> list[Beam]:
        if new := [row for row in rows if row not in self._searched]:
            note(f"decoding {len(new):,} {split} row{'s' * (len(new) != 1)}")
        with counting(len(new), "row") as advance:
            for domain in dict.fromkeys(row.domain for row in new):
                its = [row for row in new if row.domain == domain]
                for start in range(0, len(its), _ROWS_AT_ONCE):
                    chunk = its[start : start + _ROWS_AT_ONCE]
                    found = self.searcher.beams([row.source for row in chunk], BEAM, domain)
                    self._searched.update(zip(chunk, found, strict=True))
                    advance(len(chunk))
        return [self._searched[row] for row in rows]

    def confidence_in(self, beam: Beam) -> float:
        return self.confidence(beam, self.searcher.reader)[0][1]

    def _calibrated(self, train: Sequence[Row], valid: Sequence[Row]) -> Confidence:
        trained_on = {*map(as_read, train)}
        held = [row for row in valid if as_read(row) not in trained_on]
        if 0 < len(held) < _ROWS_TO_TRUST:
            note(f"the confidence is calibrated on only {len(held)} rows, so it is a rough guide")
        searched = zip(held, self.beams(held, "validation"), strict=True)
        judged = [(x, matches(x.output, row.target)) for row, x in searched if x.candidates]
        pairs = [(train[row].source, train[row].target) for row in fitted_rows(len(train))]
        return Confidence.fit(self.searcher.reader, pairs, judged)
