"""The manual's links lead somewhere, and the flags and files that it names exist."""

import re
from argparse import ArgumentParser
from functools import cache

import pytest
from commands import ROOT
from fairseq import options
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.models import MODEL_REGISTRY
from fairseq.tasks import TASK_REGISTRY
from manual import CONTRIBUTING, DOCS, GUIDES, README, blocks, inline_code

from fairseq_para.cli.main import SUBCOMMANDS

PAGES = [README, CONTRIBUTING, *DOCS]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*[a-z0-9](?![\w-])")
SOURCE_FILE = re.compile(r"[\w/-]+\.(?:py|sh)\b")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert links
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchors(target).count(anchor) == 1, f"{path}#{anchor}"


def flags_in(parser):
    return {*parser._option_string_actions}


@cache
def flags_of(command):
    SUBCOMMANDS[command].add_arguments(parser := ArgumentParser())
    return flags_in(parser)


@cache
def fairseqs_flags():
    flags = flags_in(options.get_training_parser()) | flags_in(options.get_generation_parser())
    for registry in (TASK_REGISTRY, MODEL_REGISTRY, CRITERION_REGISTRY):
        for part in registry.values():
            if part.__module__.startswith("fairseq_para."):
                part.add_args(parser := ArgumentParser())
                flags |= flags_in(parser)
    return flags


def unknown_flags(code):
    """After a subcommand's name a flag must be its own, and after `--` one of fairseq's."""
    ours, _, fairseqs = f" {code}".partition(" -- ")
    first, second, *_ = [*ours.split(), "", ""]
    if first == "fairseq-para" or first in SUBCOMMANDS:
        known = flags_of(second if first == "fairseq-para" else first)
    else:
        known = fairseqs_flags().union(*map(flags_of, SUBCOMMANDS))
    return {*FLAG.findall(ours)} - known | {*FLAG.findall(fairseqs)} - fairseqs_flags()


@pytest.mark.parametrize(
    ("code", "unknown"),
    [
        ("--erap-samples 4 --erap-guesses 4", {"--erap-guesses"}),
        ("fairseq-para predict DIR [--json] [--train FILE]", {"--train"}),
        ("fit --aux none -- --max-epoch 1 --aux none", {"--aux"}),
    ],
)
def test_a_wrong_flag_is_found(code, unknown):
    assert unknown_flags(code) == unknown


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_flags_in_prose_and_in_usage_lines_exist(page):
    usages = [block.code for block in blocks(page) if not block.language]
    found = {code: unknown_flags(code) for code in [*inline_code(page), *usages]}
    assert not {code: flags for code, flags in found.items() if flags}


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_source_files_in_prose_exist(page):
    named = {*SOURCE_FILE.findall(" ".join(inline_code(page)))}
    assert not [x for x in named if not any((ROOT / y / x).exists() for y in ("", "fairseq_para"))]


@pytest.mark.parametrize("page", [*GUIDES, CONTRIBUTING], ids=lambda page: page.name)
def test_no_example_escapes_being_run(page):
    """test_examples.py runs `sh` and `python`. A block with no language is a usage line."""
    for block in blocks(page):
        is_usage = not block.language and re.match(r"fairseq-para .*\[", block.code)
        assert is_usage or block.language in ("sh", "python", "text", "json"), block.code
