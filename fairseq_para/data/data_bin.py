"""The files of a data-bin, as `fairseq-preprocess` names them."""

import logging
import sys
from collections.abc import Container, Iterable
from pathlib import Path

from fairseq.data import data_utils

from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.data.paraphrases import Paraphrases, Renaming
from fairseq_para.data.sentences import Sentences
from fairseq_para.entailment.relations import parse_relation
from fairseq_para.errors import InputError
from fairseq_para.files.reading import read_lines

logger = logging.getLogger(__name__)


class DataBin:
    def __init__(
        self,
        path: str,
        source_lang: str | None,
        target_lang: str | None,
        kind: type[ByteFallbackDictionary] = ByteFallbackDictionary,
    ) -> None:
        self.path = Path(path)
        if not self.path.is_dir():
            raise InputError(f"{path} is not a folder; give the --destdir of fairseq-preprocess")
        if source_lang is None or target_lang is None:
            source_lang, target_lang = data_utils.infer_language_pair(path)
        if source_lang is None or target_lang is None:
            raise InputError(f"{path} has no binarized pairs; give --source-lang and --target-lang")
        self.source_lang, self.target_lang = source_lang, target_lang
        self.source_dictionary = kind.load(str(self.path / f"dict.{source_lang}.txt"))
        self.target_dictionary = kind.load(str(self.path / f"dict.{target_lang}.txt"))

    def split(self, name: str) -> tuple[Sentences, Sentences | None]:
        """The sources, and the targets unless the split was binarized with --only-source."""
        sources = self._side(name, self.source_lang, self.source_dictionary)
        if sources is None:
            raise InputError(f"{self.path} has no split {name!r}; add it with fairseq-preprocess")
        targets = self._side(name, self.target_lang, self.target_dictionary)
        if targets is not None:
            self._check_aligned(name, sources, len(targets), "targets")
        return sources, targets

    def paired_split(self, name: str) -> tuple[Sentences, Sentences]:
        sources, targets = self.split(name)
        if targets is None:
            raise InputError(f"{self.path}: split {name!r} has no targets, which training needs")
        return sources, targets

    def paraphrases(
        self, name: str, sources: Sentences, targets: Sentences, own: Container[str] | None = None
    ) -> Paraphrases:
        """Given the targets' `own` words, rows that differ only in their names match as well."""
        groups, explicit = self._groups(name, sources, targets), self._explicit(name, sources)
        if own is None:
            return Paraphrases(sources, groups, explicit)
        has_groups = (self.path / f"{name}.group").exists()
        return Paraphrases(sources, groups, explicit, Renaming(sources, targets, own), has_groups)

    def relations(self, name: str, sources: Sentences) -> list[str]:
        path = self.path / f"{name}.relation"
        if not path.exists():
            raise InputError(
                f"{path} is missing; write each row's relation there, one a line, or give "
                "--relation, or train with --relation-unaware"
            )
        lines = enumerate(read_lines(path), 1)
        relations = [sys.intern(parse_relation(text, f"{path}, line {n}")) for n, text in lines]
        self._check_aligned(name, sources, len(relations), f"lines in {path.name}")
        return relations

    def _side(self, name: str, lang: str, dictionary: ByteFallbackDictionary) -> Sentences | None:
        source, target = self.source_lang, self.target_lang
        for pair in (f"{source}-{target}", f"{target}-{source}", f"{source}-None"):
            side = Sentences.open(self.path / f"{name}.{pair}.{lang}", dictionary)
            if side is not None:
                return side
        return None

    def _groups(self, name: str, sources: Sentences, targets: Sentences) -> Iterable[str | None]:
        path = self.path / f"{name}.group"
        if path.exists():
            ids = [line.strip() or None for line in read_lines(path)]
            self._check_aligned(name, sources, len(ids), f"lines in {path.name}")
            return (key if words else None for key, words in zip(ids, sources, strict=True))
        # Targets that lost a word to a stored <unk> may only look alike.
        lost = self.target_dictionary.unk_word
        return (
            " ".join(target) if source and target and lost not in target else None
            for source, target in zip(sources, targets, strict=True)
        )

    def _explicit(self, name: str, sources: Sentences) -> Sentences | None:
        folder = self.path / "paraphrase"
        if not folder.is_dir():
            return None
        prefixes = [path.with_suffix("") for path in folder.glob(f"{name}.*idx")]
        explicit = Sentences.open(prefixes[0], sources.dictionary) if len(prefixes) == 1 else None
        if explicit is None:
            raise InputError(f"{folder} must hold one binarized {name} file, not {len(prefixes)}")
        for path in folder.glob("dict*.txt"):
            if ByteFallbackDictionary.load(str(path)).words != sources.dictionary.words:
                raise InputError(
                    f"{path} is not the source dictionary; binarize the paraphrases with "
                    f"--srcdict {self.path / f'dict.{self.source_lang}.txt'}"
                )
        self._check_aligned(name, sources, len(explicit), "paraphrases")
        lengths, unknown = explicit.survey()
        if unknown:
            logger.warning(
                f"{unknown:,} of the paraphrases' {lengths.sum():,} words are not in the source "
                "dictionary, so the model sees <unk>; build it from sources and paraphrases"
            )
        return explicit

    def _check_aligned(self, name: str, sources: Sentences, count: int, what: str) -> None:
        if count != len(sources):
            raise InputError(
                f"{self.path}: split {name!r} has {len(sources)} sources but {count} {what}; "
                "make the files line-aligned, for instance with `fairseq-para prepare`"
            )
