"""fairseq-preprocess shows a task each side of a corpus alone, but a codec is fitted on pairs."""

from collections.abc import Callable
from itertools import permutations
from pathlib import Path

from fairseq.binarizer import BinarizeSummary, FileBinarizer


def after_binarizing_training_pairs(kind: type, then: Callable[[str, str, str], None]) -> None:
    """`then` gets the folder and the two suffixes, where the dictionary is of the class `kind`."""
    binarize = FileBinarizer.multiprocess_dataset

    def binarize_and_go_on(
        text: str, form: str, binarizer: object, prefix: str, **options: int
    ) -> BinarizeSummary:
        summary, folder = binarize(text, form, binarizer, prefix, **options), Path(prefix).parent
        if type(getattr(binarizer, "dict", None)) is kind:
            suffixes = (path.stem.removeprefix("dict.") for path in folder.glob("dict.*.txt"))
            for source, target in permutations(suffixes, 2):
                if Path(prefix).name == f"train.{source}-{target}.{target}":  # It comes second.
                    then(str(folder), source, target)
        return summary

    FileBinarizer.multiprocess_dataset = staticmethod(binarize_and_go_on)
