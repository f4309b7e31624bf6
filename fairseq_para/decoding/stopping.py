"""A beam search that does not stop before its best hypothesis has ended."""

import math

from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor


class PatientGenerator(SequenceGenerator):
    """fairseq stops once `beam` hypotheses have ended, however unlikely they are. A confident
    model's beam is one good hypothesis among bad ones, and those that end early would cut it
    off. So this goes on while an open hypothesis is likelier than all that have ended."""

    def finalize_hypos(
        self,
        step: int,
        beams: Tensor,
        end_scores: Tensor,
        tokens: Tensor,
        scores: Tensor,
        ended: list[list[dict[str, Tensor]]],
        finished: list[bool],
        beam_size: int,
        *rest: object,
    ) -> list[int]:
        """Adds to `ended`, and returns the places in the batch of the sentences now finished."""
        fresh: list[list[dict[str, Tensor]]] = [[] for _ in ended]
        arguments = step, beams, end_scores, tokens, scores, fresh, list(finished), beam_size
        super().finalize_hypos(*arguments, *rest)
        searching = [sentence for sentence, done in enumerate(finished) if not done]
        for place, sentence in enumerate(searching):
            if fresh[sentence]:
                ended[sentence] += fresh[sentence]
                totals = [float(found["positional_scores"].sum()) for found in fresh[sentence]]
                best = self.search.note_ended(sentence, totals)
                open_score = self.search.best_open(place)
                is_settled = len(ended[sentence]) >= beam_size and best >= open_score
                finished[sentence] = is_settled or open_score == -math.inf
        return [place for place, sentence in enumerate(searching) if finished[sentence]]
