"""The lines that `paraphrase` reads and writes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_para.entailment.pairs import Pair, parse_request
from fairseq_para.files.reading import name_of, read_lines

if TYPE_CHECKING:
    from fairseq_para.rewards.ranking import Candidate

_PRINTED_AS = {"failed_check": "flaw"}


def read_requests(path: Path, relation: str | None) -> Iterator[Pair]:
    for number, line in enumerate(read_lines(path), 1):
        yield parse_request(line, relation, f"{name_of(path)}, line {number}")


def as_json_line(request: Pair, candidates: Sequence["Candidate"]) -> str:
    paraphrases = [
        {
            "text": found.draft.pair.target,
            "reward": found.reward(),
            "log_prob": found.draft.log_prob,
            **{_PRINTED_AS.get(key, key): x for key, x in asdict(found.scores).items()},
        }
        for found in candidates
    ]
    record = {"source": request.source, "relation": request.relation, "paraphrases": paraphrases}
    return json.dumps(record, ensure_ascii=False)
