"""What a checkpoint of an earlier format holds, as today's format would hold it."""

from dataclasses import asdict, replace
from typing import Any

from fairseq_para.codec.stored import Stored
from fairseq_para.codec.structure import VALUE
from fairseq_para.files.versions import FIRST_FORMAT_WITH_CODEC, FORMAT_VERSION, digest
from fairseq_para.registered import MULTITASK
from fairseq_para.text.literals import as_literal
from fairseq_para.values.places import ELSEWHERE
from fairseq_para.values.slots import BARE, NUMBER, TEXT, TREE, Slot, kinds_in


def migrated(state: Stored) -> Stored:
    if state["format_version"] == FORMAT_VERSION:
        return state
    state = {**state, "only_copied": state.get("names", [])}
    if state["format_version"] < FIRST_FORMAT_WITH_CODEC:
        dictionaries = digest([state["source_words"], state["target_words"]])
        return state | {"codec": _codec_of_format_2(state), "dictionaries": dictionaries}
    codec, spans = dict(state["codec"]), dict(state.get("spans") or {})
    codec["shortening"] = dict(codec["shortening"])
    keywords = [*codec["shortening"].pop("keywords"), *spans.pop("keywords", ())]
    if codec["kind"] == "words":
        codec["keywords"] = keywords or None
    if codec["kind"] == "text":
        codec["normaliser"] = normaliser = dict(codec["normaliser"])
        normaliser["shown_endings"] = normaliser.pop("endings_of_names", [])
        old = codec["notation"]
        codec["notation"] = {name: old[name] for name in ("quoting", "spacing", "writes_keys")} | {
            "keywords": sorted({*old["keywords"], *keywords}),
            "slots": [] if codec["is_free_text"] else [*map(asdict, _slots_of_format_3(state))],
        }
    return state | {"codec": codec, "spans": spans}


def _codec_of_format_2(state: Stored) -> dict[str, Any]:
    if state.get("task", MULTITASK) == MULTITASK:
        keywords, shortening = state.get("own_words") or None, {"phrases": state["phrases"]}
        return {"kind": "words", "keywords": keywords, "shortening": shortening}
    if state.get("pieces"):
        return {"kind": "pieces", **state["pieces"]}
    return {"kind": "sentences", "words": state["source_words"]}


def _slots_of_format_3(state: Stored) -> list[Slot]:
    """It has no slots, but its vocabulary shows which marks its values had, and its structure
    whether any but numbers were unquoted. A notation with quotes needs them for several words."""
    notation, structure = state["codec"]["notation"], (state.get("spans") or {}).get("structure")
    quotes, constants = notation["quoting"]["quotes"], notation["constants"]
    copied = [token.rstrip("￫") for token in state["target_words"] if not as_literal(token)]
    edges = {"^a", "^0", "$a"}
    kinds = {"a"} | {x for token in copied for x in kinds_in(token, False)}
    kinds = kinds & {"a", "."} | edges if quotes else kinds | {" "}
    kind = TEXT if notation["quoting"]["escapes"].get("") == "xml" else BARE
    facts = structure["facts"] if structure else []
    if facts and all(fact[0] != "text" for fact in facts):
        kind = NUMBER
    is_tree = any(fact[0] == "next" and fact[-2:] == ["[", VALUE] for fact in facts)
    slots = [Slot(TEXT, ELSEWHERE._replace(quote=x), constants=constants) for x in quotes]
    return [
        *slots,
        replace(TREE, constants=constants)
        if is_tree
        else Slot(kind, ELSEWHERE, characters=sorted(kinds), constants=constants),
    ]
