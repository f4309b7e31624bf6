"""The writer and the oracle of one run of `augment`, and all that its paraphrases depend on."""

from fairseq_para.paraphrasing.sampling import ModelSettings, SearchSettings
from fairseq_para.pretrained.choices import ORACLE


class Models:
    def __init__(self, models: ModelSettings, search: SearchSettings) -> None:
        from fairseq_para.paraphrasing.pipeline import Pipeline  # Imports torch: seconds.

        writer = models.writer()
        self.search, self.pipeline = search, Pipeline(writer, models, None, ORACLE)
        oracle = self.pipeline.oracle_choice
        self.made_from: dict[str, object] = {
            "model": writer.identity(),
            "oracle": None if search.fast else [oracle.name, oracle.labels, oracle.int8],
            "samples": search.samples or writer.samples,
            "seed": search.seed,
        }
        if search.keep:
            self.made_from["keep"] = list(search.keep)
        if not search.fast:
            self.made_from["min_change"] = search.min_change
