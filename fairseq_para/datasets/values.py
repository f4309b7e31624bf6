"""Lists of the values that slots can take: `slot<TAB>value` rows, or Rasa's lookup tables."""

from collections.abc import Iterator, Mapping, Sequence

from fairseq_para.datasets.rasa import RasaFile, is_rasa
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.documents import Opened
from fairseq_para.files.objects import InMemory
from fairseq_para.files.reading import PathLike, clean
from fairseq_para.files.schema import NO_COLUMNS, Columns, Schema

VALUE_FIELDS = ("slot", "value")
_VALUES = Schema(VALUE_FIELDS, VALUE_FIELDS, VALUE_FIELDS, aliases={"entity": "slot"})


def read_values(path: PathLike | InMemory, columns: Columns = NO_COLUMNS) -> dict[str, list[str]]:
    """Each slot's distinct values, in the file's order. Empty values are left out."""
    file, values = Opened(path, columns), dict[str, dict[str, None]]()
    for number, *cells in RasaFile(file).lookups() if is_rasa(file) else _rows(file):
        place = f"{file.name}, line {number}"
        slot, value = (clean(cell, place) for cell in cells)
        if value and not slot:
            raise InputError(f"{place}: {quoted(value)} has no slot; name it on every row")
        if value:
            values.setdefault(slot, {})[value] = None
    if not values:
        raise InputError(
            f"{file.name} has no values; write slot<TAB>value lines, or Rasa's lookup tables"
        )
    return {slot: [*found] for slot, found in values.items()}


def joined_values(*lists: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    slots = dict.fromkeys(slot for values in lists for slot in values)
    return {x: [*dict.fromkeys(y for values in lists for y in values.get(x, ()))] for x in slots}


def _rows(file: Opened) -> Iterator[tuple[int, str, str]]:
    file.head.extend(file.rest)  # The rows are all kept, so they may all show the quoting.
    return ((number, row["slot"], row["value"]) for number, row in file.records(_VALUES))
