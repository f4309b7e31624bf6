"""The lists that a writer goes on with, each written once and then remembered."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_para.augmenting.models import Models
from fairseq_para.augmenting.state import Cache, key_of
from fairseq_para.paraphrasing.writers.listing import Listing
from fairseq_para.progress import counting, note


@dataclass
class Lists:
    models: Models
    cache: Cache

    def __call__(self, listings: Sequence[Listing], unit: str) -> list[list[str]]:
        """The new items of each, unchecked. `unit` says what a list is for, in the progress."""
        writer, seed = self.models.pipeline.writer, self.models.search.seed
        keys = {x: key_of(writer.identity(), seed, x) for x in listings if x.is_short()}
        found = {x: kept[0] for x, key in keys.items() if (kept := self.cache.get(key))}
        new = [listing for listing in keys if listing not in found]
        with counting(len(new), unit) as advance:
            for row, items in writer.lists(new, seed) if new else ():
                found[new[row]] = items
                if items:  # A server may have refused it only this time.
                    self.cache.put(keys[new[row]], items, "")
                    self.cache.commit()
                advance(1)
        if empty := sum(not found[listing] for listing in new):
            note(f"the writer's reply held no list for {empty:,} of {len(new):,} {unit}s")
        return [found.get(listing, []) for listing in listings]
