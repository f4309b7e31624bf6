"""Where the English parser comes from."""

import huggingface_hub
import pytest
import spacy

from fairseq_para import InputError
from fairseq_para.english import parser

load = parser.parser.__wrapped__


@pytest.fixture
def folder(tmp_path):
    pipeline = spacy.blank("en")
    pipeline.meta["name"] = "made_here"
    pipeline.to_disk(tmp_path)
    return str(tmp_path)


def test_a_users_folder_comes_first(folder, monkeypatch):
    monkeypatch.setenv(parser.PARSER_VARIABLE, folder)
    assert load().meta["name"] == "made_here"


def test_without_the_package_it_is_downloaded_once(folder, monkeypatch):
    def snapshot(name, ignore_patterns, local_files_only=False):
        if local_files_only and not downloads:
            raise huggingface_hub.errors.LocalEntryNotFoundError(name)
        downloads.extend([name] * (not local_files_only))
        return folder

    downloads = []
    monkeypatch.delenv(parser.PARSER_VARIABLE, raising=False)
    monkeypatch.setattr(parser, "find_spec", lambda name: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert [load().meta["name"] for _ in range(2)] == ["made_here"] * 2
    assert downloads == ["spacy/en_core_web_sm"]


def test_a_missing_parser_names_the_remedies(tmp_path, monkeypatch):
    monkeypatch.setenv(parser.PARSER_VARIABLE, str(tmp_path / "none"))
    with pytest.raises(
        InputError, match=r"from FAIRSEQ_PARA_PARSER.*spacy download en_core_web_sm"
    ):
        load()
