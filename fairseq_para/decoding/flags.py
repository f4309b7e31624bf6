"""The decoding flags that cannot work here, each refused in one line."""

from argparse import Namespace

from fairseq_para.errors import InputError

_NEVER = {
    "constraints": "the search for constraints does not know copied words",
    "lm_path": "a language model has no scores for copied words",
    "replace_unk": "unknown words are copied without it",
    "print_step": "it is for iterative decoders",
    "retain_iter_history": "it is for iterative decoders",
    "retain_dropout": "use --sampling for varied outputs",
}
_ONLY_WITHOUT_PHRASES = ("prefix_size", "no_repeat_ngram_size")


def refuse_unsupported(args: Namespace, has_phrases: bool, has_spans: bool) -> None:
    for name, reason in _NEVER.items():
        if getattr(args, name):
            raise InputError(f"{_flag(name)} is not supported by this task: {reason}")
    for name in _ONLY_WITHOUT_PHRASES:
        if has_spans and getattr(args, name):
            raise InputError(f"{_flag(name)} needs another --copy-attention than span")
        if has_phrases and getattr(args, name):
            raise InputError(f"{_flag(name)} needs a model trained with --no-shorten-targets")
    if min(args.beam, args.nbest) < 1:
        raise InputError("--beam and --nbest must be at least 1")
    if args.no_repeat_ngram_size == 1:
        raise InputError("--no-repeat-ngram-size must be at least 2")
    if not args.max_len_a and args.min_len > args.max_len_b:
        raise InputError(f"--min-len {args.min_len} is above --max-len-b {args.max_len_b}")
    searches = {
        "sampling": args.sampling,
        "diverse_beam_groups": args.diverse_beam_groups > 0,
        "diversity_rate": args.diversity_rate > 0,
    }
    if sum(searches.values()) > 1:
        raise InputError(f"choose one of {', '.join(map(_flag, searches))}")
    if args.diverse_beam_groups > 0 and args.beam % args.diverse_beam_groups:
        raise InputError("--beam must be a multiple of --diverse-beam-groups")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
