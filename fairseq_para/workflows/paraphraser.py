"""What `fairseq_para.load` returns for a paraphraser: sampling, re-ranking and fast decoding."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import torch

from fairseq_para import defaults
from fairseq_para.corpora.text import clean
from fairseq_para.data.prose import Prose, ProseFolding
from fairseq_para.decoding.generator import WordGenerator
from fairseq_para.decoding.hypotheses import Hypothesis
from fairseq_para.entailment import choices
from fairseq_para.entailment.choices import ModelChoice
from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import parse_relation
from fairseq_para.errors import InputError
from fairseq_para.rewards.adversary import Adversary
from fairseq_para.rewards.ranking import Candidate, Draft, rank
from fairseq_para.rewards.reward import Scorers
from fairseq_para.workflows.stored_model import StoredModel

_NEVER_UNKNOWN = 50  # The penalty, in nats, for writing <unk>.


class Paraphraser:
    def __init__(
        self,
        stored: StoredModel,
        device: str | None,
        oracle: str | None,
        oracle_labels: str | None,
        similarity_model: str | None,
        int8: bool,
    ) -> None:
        """Unless others are named, it ranks with the models that it was fitted with."""
        self._state, fitted_with = stored.task_state, stored.fitted_with
        self._folding = ProseFolding(*stored.dictionaries(), self._state["aware"])
        self._model = stored.build(self._folding, device)
        if not oracle:
            oracle = fitted_with("oracle") or choices.ORACLE
            oracle_labels = oracle_labels or fitted_with("oracle_labels")
        encoder = similarity_model or fitted_with("similarity_model") or choices.SIMILARITY_MODEL
        self._choices = (
            ModelChoice(oracle, "--oracle", oracle_labels, int8),
            ModelChoice(encoder, "--similarity-model", int8=int8),
        )

    def paraphrase(
        self,
        lines: Iterable[str],
        relation: str | Sequence[str],
        *,
        samples: int = defaults.RERANKING_SAMPLES,
        seed: int = defaults.SEED,
        fast: bool = False,
    ) -> list[str]:
        """One paraphrase for each line, or "" where no sample qualifies.

        `relation` is one for all lines, or one for each. `fast` decodes by beam search, and
        checks nothing.
        """
        if fast:
            beams = self._write(self._sources(lines, relation), beam=defaults.BEAM)
            return [drafts[0].pair.target if drafts else "" for drafts in beams]
        rankings = self.ranked(lines, relation, samples, seed, best=1)
        return [x[0].draft.pair.target if _has_answer(x) else "" for x in rankings]

    def ranked(
        self,
        lines: Iterable[str],
        relation: str | Sequence[str],
        samples: int,
        seed: int,
        best: int,
    ) -> list[list[Candidate]]:
        """Each line's `best` candidates, with the confirmed ones first."""
        if samples < 1:
            raise InputError(f"the number of samples must be at least 1, not {samples}")
        sources = [self._unless_foreign(source) for source in self._sources(lines, relation)]
        with torch.random.fork_rng(devices=[self._device] * (self._device.type == "cuda")):
            torch.manual_seed(seed)
            sampled = self._write(
                sources, beam=samples, sampling=True, sampling_topp=defaults.NUCLEUS
            )
        rankings = rank(sampled, self._scorers, best)
        # A sure model samples the same few outputs again and again, where a beam must differ.
        failed = [row for row, ranking in enumerate(rankings) if not _has_answer(ranking)]
        searched = self._write([sources[row] for row in failed], beam=samples)
        for row, ranking in zip(failed, rank(searched, self._scorers, best), strict=True):
            if _has_answer(ranking):
                rankings[row] = ranking
        return rankings

    def predict(self, *args: object, **options: object) -> list[str]:
        raise InputError("this model is a paraphraser; use paraphrase, with a relation")

    def _sources(self, lines: Iterable[str], relation: str | Sequence[str]) -> list[Prose]:
        if isinstance(lines, str):
            raise TypeError("paraphrase takes a list of lines; write paraphrase([line], ...)")
        lines = list(lines)
        relations = [relation] * len(lines) if isinstance(relation, str) else relation
        if len(relations) != len(lines):
            raise InputError(f"{len(lines):,} lines need as many relations, not {len(relations):,}")
        sources = []
        for number, (line, name) in enumerate(zip(lines, relations, strict=True), 1):
            if not isinstance(line, str):
                raise InputError(f"line {number} is {line!r}, not a string")
            text = clean(line, place := f"line {number}")
            sources.append(self._folding.prose(text, text and parse_relation(name, place)))
        return sources

    def _unless_foreign(self, source: Prose) -> Prose:
        """Of mostly unknown words the model writes nonsense, which an oracle may well confirm."""
        known = sum(token in self._folding.source for token in source)
        return source if 2 * known >= len(source) else self._folding.prose("")

    def _write(self, sources: Sequence[Prose], **search: Any) -> list[list[Draft]]:
        """Each source's distinct outputs, likeliest first."""
        flags = Namespace(**search, **defaults.PARAPHRASE_LENGTH, unkpen=_NEVER_UNKNOWN)
        beams = WordGenerator([self._model], self._folding, flags).decode_all(sources)
        return [*map(_distinct_drafts, sources, beams)]

    @property
    def _device(self) -> torch.device:
        return next(self._model.parameters()).device

    @cached_property
    def _scorers(self) -> Scorers:
        adversary = None
        if self._state["tuning"]:
            adversary = Adversary()
            adversary.load_state_dict(self._state["tuning"]["adversary"])
        counts = self._state["document_counts"]
        return Scorers.load(
            defaults.RewardWeights(), *self._choices, counts, adversary, self._device
        )


def _distinct_drafts(source: Prose, beam: Sequence[Hypothesis]) -> list[Draft]:
    drafts: dict[Pair, Draft] = {}
    for found in beam:
        pair = Pair(source.text, source.rewritten(found.words), source.relation)
        drafts.setdefault(pair, Draft(pair, float(found.log_probs.sum())))
    return list(drafts.values())


def _has_answer(ranking: Sequence[Candidate]) -> bool:
    return bool(ranking) and ranking[0].scores.confirmed
