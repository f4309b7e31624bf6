def max_output_words(longest_target: int) -> int:
    return max(200, 2 * longest_target)
