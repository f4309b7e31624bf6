"""Which fields a kind of file has, and what its columns may be called."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

# What every reader yields: a line number, and the raw text of some of a schema's fields.
Record = tuple[int, Mapping[str, str]]
# What --field says: the file's column for each of our fields that it names.
Columns = Mapping[str, str]
NO_COLUMNS: Columns = {}


@dataclass(frozen=True)
class Schema:
    fields: tuple[str, ...]
    required: tuple[str, ...]
    headerless: tuple[str, ...]  # The columns of lines without a header, if those are allowed.
    aliases: Mapping[str, str] = field(default_factory=dict)
    keeps_empty_lines: bool = False  # As records with no fields, in a file without a header.
    if_text: tuple[str, ...] = ()  # Fields that are ignored where JSON gives them another type.

    def with_columns(self, columns: Columns) -> "Schema":
        chosen = {column.strip().lower(): name for name, column in columns.items()}
        return replace(self, aliases={**self.aliases, **chosen})

    def field_named(self, text: str) -> str:
        name = text.strip().lower()
        return self.aliases.get(name, name)

    def required_in_words(self) -> str:
        return f"{', '.join(self.required[:-1])} and {self.required[-1]}"
