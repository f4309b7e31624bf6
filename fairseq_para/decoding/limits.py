"""How wide and how long a search is, unless a user says otherwise."""

DECODING_BATCH = 64
BEAM = 5  # As in fairseq-generate, so that it and `predict` agree.
PARAPHRASE_LENGTH = {"max_len_a": 2, "max_len_b": 8}


def max_output_tokens(longest_target: int) -> int:
    return max(200, 2 * longest_target)
