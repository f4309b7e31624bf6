"""What a Rasa project holds beside its examples: synonyms, tables, patterns and its pipeline."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import regex
import yaml

from fairseq_para.answering.project import DIMENSIONS, Project, hidden_key
from fairseq_para.datasets.folders import yaml_files
from fairseq_para.datasets.rasa import RasaFile
from fairseq_para.errors import InputError, quoted
from fairseq_para.files.reading import note_once, read_lines
from fairseq_para.files.yaml_tree import YamlTree, line_of

_SAMPLES_OF_A_PATTERN, _LONGEST_SAMPLE = 100, 40
_RASAS_THRESHOLD = "0.3"
_PLAIN_SAMPLE = regex.compile(r"[\w@#+(][\w@#+.,:/() -]*(?<! )")


class RasaProject:
    def __init__(self, files: Sequence[RasaFile], root: Path | None) -> None:
        marks = [mark for file in files for mark in file.marks()]
        self._slots = {slot: entity for slot, entity, _, _ in marks}
        self._marks, self._root = marks, root
        self._synonyms = {text: value for _, _, text, value in marks if value != text}
        self._synonyms |= {x: name for file in files for name, (_, x) in file.listed("synonym")}
        self._lookups = [(name, x) for file in files for name, (_, x) in file.listed("lookup")]
        self._patterns = [found for file in files for found in _patterns_in(file)]

    def values(self) -> dict[str, list[str]]:
        """For each slot, what its tables, patterns and synonyms say that it can take."""
        of_entity = [
            *self._lookups,
            *((x, y) for x, pattern in self._patterns for y in _samples(pattern)),
        ]
        meanings = {(slot, self._synonyms.get(text, text)) for slot, _, text, _ in self._marks}
        found: dict[str, list[str]] = {}
        for slot, named in self._slots.items():
            texts = [text for entity, text in of_entity if entity == named["entity"]]
            texts += (text for text, value in self._synonyms.items() if (slot, value) in meanings)
            found[slot] = [*dict.fromkeys(filter(None, texts))]
        return {slot: texts for slot, texts in found.items() if texts}

    def project(self) -> Project:
        synonyms = {hidden_key(text): value for text, value in self._synonyms.items()}
        found = Project(slots=self._slots, synonyms=synonyms, is_whole=bool(self._root))
        if not self._root:
            return found
        domains = [self._root / "domain.yml", *yaml_files(self._root / "domain")]
        for tree, sections in (x for path in domains for x in _sections(path)):
            intents, entities = (_names(tree, sections.get(x)) for x in ("intents", "entities"))
            found |= Project(intents=intents, entities=entities)
        for tree, sections in _sections(self._root / "config.yml"):
            language = (
                tree.text(sections["language"], "language") if "language" in sections else "en"
            )
            for node in (
                tree.items(sections["pipeline"], "pipeline") if "pipeline" in sections else ()
            ):
                found |= self._of_component(tree, node, language)
        return found

    def _of_component(self, tree: YamlTree, node: yaml.Node, language: str) -> Project:
        settings = tree.mapping(node, "a component")
        texts = {x: y.value for x, y in settings.items() if isinstance(y, yaml.ScalarNode)}
        if "Duckling" in texts.get("name", ""):
            asked = _names(tree, settings.get("dimensions"))
            read = [x for x in asked or DIMENSIONS if x in DIMENSIONS and language.startswith("en")]
            if left := [x for x in asked or DIMENSIONS if x not in read]:
                note_once(
                    f"{tree.name}: these are not found in {quoted(language)}: {', '.join(left)}"
                )
            try:
                zone = texts.get("timezone", "") and ZoneInfo(texts["timezone"]).key
            except (LookupError, ValueError, OSError) as error:
                raise tree.refusal(line_of(node), "no such timezone; write Europe/Oslo") from error
            return Project(dimensions=read, timezone=zone)
        if "FallbackClassifier" in texts.get("name", ""):
            threshold = texts.get("threshold", _RASAS_THRESHOLD)
            if not regex.fullmatch(r"0?\.\d+|0|1(\.0*)?", threshold):
                raise tree.refusal(line_of(node), "the threshold should be a number from 0 to 1")
            return Project(fallback_threshold=float(threshold))
        if "RegexEntityExtractor" not in texts.get("name", ""):
            return Project()
        found, marked = Project(), {named["entity"] for named in self._slots.values()}
        for entity, text in self._lookups * (texts.get("use_lookup_tables", "").lower() != "false"):
            if entity in marked:
                found.lookups.setdefault(hidden_key(text), []).append(entity)
        for entity, pattern in self._patterns * (texts.get("use_regexes", "").lower() != "false"):
            if entity in marked:
                found.patterns.setdefault(entity, []).append(pattern)
        return found


def _patterns_in(file: RasaFile) -> Iterator[tuple[str, str]]:
    for name, (line, pattern) in file.listed("regex"):
        try:
            regex.compile(pattern)
        except (regex.error, OverflowError, RecursionError) as error:
            cause = f"{quoted(pattern)} is not a regular expression: {error}"
            raise InputError(f"{file.name}, line {line}: {cause}") from None
        yield name, pattern


def _samples(pattern: str) -> list[str]:
    """Those that people could type. Of some patterns the library can write none."""
    from rstr.xeger import Xeger

    writer, found = Xeger(Random(1)), []
    with suppress(Exception):
        found = [writer.xeger(pattern) for _ in range(_SAMPLES_OF_A_PATTERN)]
    return [x for x in found if len(x) <= _LONGEST_SAMPLE and _PLAIN_SAMPLE.fullmatch(x)]


def _sections(path: Path) -> Iterator[tuple[YamlTree, dict[str, yaml.Node]]]:
    if path.is_file():
        tree = YamlTree(str(path), read_lines(path))
        for document in tree.documents:
            pairs = tree.pairs(document, "a Rasa file")
            yield tree, {key: x for key, x in pairs if x.value not in ("", "null", "~")}


def _names(tree: YamlTree, node: yaml.Node | None) -> list[str]:
    """An item is a name, or a name with settings below it."""
    items = tree.items(node, "this") if node and node.value not in ("", "null", "~") else []
    return [
        tree.text(x.value[0][0] if isinstance(x, yaml.MappingNode) and x.value else x, "a name")
        for x in items
    ]
