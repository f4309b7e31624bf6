"""How wide and how long a search is, unless a user says otherwise."""

DECODING_BATCH = 64
BEAM = 5  # As in fairseq-generate, so that it and `predict` agree.
_FAIRSEQ_MAX_LEN = 200
PARAPHRASE_LENGTH = {"max_len_a": 2, "max_len_b": 8}


def max_output_tokens(longest_target: int) -> int:
    """fairseq's own limit, or room for an output twice as long as any in training."""
    return max(_FAIRSEQ_MAX_LEN, 2 * longest_target)
