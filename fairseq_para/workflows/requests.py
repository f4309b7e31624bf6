"""The lines that `paraphrase` reads and writes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairseq_para.corpora.text import clean, name_of, read_lines
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import PARAPHRASE_RELATIONS, parse_relation
from fairseq_para.errors import InputError


def read_requests(path: Path, relation: str | None) -> Iterator[Pair]:
    """A line's first field is its sentence. Without one `relation` for all, its last is its own."""
    for number, line in enumerate(read_lines(path), 1):
        place, fields = f"{name_of(path)}, line {number}", line.rstrip().split("\t")
        has_own = len(fields) > 1 and fields[-1].strip().lower() in PARAPHRASE_RELATIONS
        if relation:
            yield Pair(clean(fields[0] if has_own else line, place), relation=relation)
        elif len(fields) > 1:
            yield Pair(clean(fields[0], place), relation=parse_relation(fields[-1], place))
        elif line.strip():
            raise InputError(f"{place}: no relation; give --relation, or a tab and the line's own")
        else:
            yield Pair()


def as_json_line(request: Pair, candidates: Sequence[Any]) -> str:
    paraphrases = [
        {
            "text": found.draft.pair.target,
            "reward": found.reward(),
            "log_prob": found.draft.log_prob,
            **asdict(found.scores),
        }
        for found in candidates
    ]
    record = {"source": request.source, "relation": request.relation, "paraphrases": paraphrases}
    return json.dumps(record, ensure_ascii=False)
