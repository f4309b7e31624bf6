"""The writer and the oracle of one run of `augment`, and all that its paraphrases depend on."""

from dataclasses import replace

from fairseq_para.files.resuming import Entries
from fairseq_para.paraphrasing.sampling import MIN_CHANGE, ModelSettings, SearchSettings


class Models:
    def __init__(self, models: ModelSettings, search: SearchSettings, begun: Entries) -> None:
        """`begun` is the record of the work that this run goes on with, if any."""
        from fairseq_para.paraphrasing.pipeline import Pipeline  # Imports torch: seconds.

        # A run that began before there was a --min-change ends without one.
        is_older = begun and "min_change" not in begun and search.min_change in (0, MIN_CHANGE)
        search, writer = replace(search, min_change=0) if is_older else search, models.writer()
        self.search, self.pipeline = search, Pipeline(writer, models, similarity_model=None)
        oracle = self.pipeline.oracle_choice
        self.made_from: dict[str, object] = {
            "model": writer.identity(),
            "oracle": None if search.fast else [oracle.name, oracle.labels, oracle.int8],
            "samples": search.samples or writer.samples,
            "seed": search.seed,
        }
        if search.keep:
            self.made_from["keep"] = list(search.keep)
        if not (is_older or search.fast):
            self.made_from["min_change"] = search.min_change
