"""A list for an instruction model to go on with, and how its reply is read."""

import re
from typing import NamedTuple

from fairseq_para.paraphrasing.writers.prompts import (
    MAX_SENTENCE_CHARACTERS,
    Message,
    without_thinking,
)

_SYSTEM: Message = {"role": "system", "content": "You write training data. Reply with a list."}
_ITEM = re.compile(r"^ *(?:\d+[.)]|[-*•]) +(\S.*?)\s*$", re.MULTILINE)
_QUOTED = re.compile(r'(["“`]|\*\*)(.+)(?:\1|”)')


class Listing(NamedTuple):
    task: str
    given: tuple[str, ...]  # Its first items.
    wanted: int

    def is_short(self) -> bool:
        """A writer takes no others."""
        return len(self.task) + len(self._numbered()) <= 2 * MAX_SENTENCE_CHARACTERS

    def conversation(self) -> list[Message]:
        """For a model whose reply can be made to begin with `opening`."""
        return [_SYSTEM, {"role": "user", "content": self.task}]

    def opening(self) -> str:
        return f"{self._numbered()}{len(self.given) + 1}."

    def whole_conversation(self) -> list[Message]:
        asked = (
            f"{self.task}\n\nGo on from these, with only {self.wanted} more:\n{self._numbered()}"
        )
        return [_SYSTEM, {"role": "user", "content": asked}]

    def items_in(self, reply: str) -> list[str]:
        items = (" ".join(x.split()) for x in _ITEM.findall(without_thinking(reply)))
        bare = (found[2] if (found := _QUOTED.fullmatch(x)) else x for x in items)
        return [x for x in bare if x.isprintable() and x not in self.given]

    def _numbered(self) -> str:
        return "".join(f"{number}. {item}\n" for number, item in enumerate(self.given, 1))
