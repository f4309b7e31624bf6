"""Code, addresses, placeholders and whatever the user protects survive letter for letter."""

import re
from collections.abc import Sequence

from fairseq_para.entailment.checks.flaw import Flaw, difference, shown
from fairseq_para.entailment.pairs import Pair

# Every repeat is bounded or starts at a word's edge, so that a long line takes linear time.
_SPAN = re.compile(
    r"""`(?P<quoted>[^`]{1,300})`
    | (?P<placeholder>\$?\{\{?[^{}]{0,80}\}\}? | %[A-Za-z]\w{1,40}% | %(?:\(\w{1,40}\)|\d\$)[a-z]
        | (?<![\d%])%[\d.]{0,5}[sdf]\b
        | </?[A-Za-z][\w-]{0,40}(?:\ [\w-]{1,40}=[^<>]{1,200})?/?> | \$[A-Za-z_]{2}\w*
        | \[\[?[A-Za-z][\w\ -]{0,40}\]\]? | (?<![\w:]):[a-z]\w+)
    | (?<![\w.+/\\@~-])(?:
        (?P<address>(?:[a-z]{2,10}://|www\.)[^\s<>"]+ | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
            | [@\#][^\W\d]\w+)
        | (?P<path>(?:~|\.{1,2})?/[^\W\d][\w./*~-]* | (?:~|\.{1,2})/[\w./*~-]*
            | [A-Za-z]:\\[\w.\\-]* | [\w-]{1,80}(?:/[\w-]{1,80}){1,12}\.[A-Za-z]\w{0,5}\b)
        | (?P<flag>--?[A-Za-z][\w-]*(?:=\S+)?)
        | (?P<code>[A-Za-z_][\w.]{0,80}\((?!e?s\))[^()\ ]{0,80}(?:,\ [^()\ ]{1,40}){0,8}\)
            | [A-Za-z\d]{0,80}_\w+(?:\.\w+)*
            | [\w-]{2,80}(?:\.[a-z][a-z\d]{1,20})+\b(?:/[^\s<>"]*)?))""",
    re.X,
)
_UNNAMED = re.compile(r"(?<![\d%])%[\d.]{0,5}[sdf]\b")
_ENDING_MARKS = ".,;:!?'’”"
_GOES_ON = r"[\w/\\@]|[.-]\w"
_MAX_SEARCHED = 200  # Spans of a line that are searched for one by one.


def keep_flaw(pair: Pair, keep: Sequence[re.Pattern[str]]) -> Flaw | None:
    for pattern in keep:
        theirs = {found[0] for found in pattern.finditer(pair.target)}
        for found in pattern.finditer(pair.source):
            if found[0] in theirs or not found[0]:
                continue
            # A pattern may look at a context that the output has reworded.
            is_grown = any(found[0] in text for text in theirs)
            if is_grown or not _holds(pair.target, found[0]):
                return Flaw("keep", f"the protected text {shown(found[0])} was changed or lost")
    return None


def code_flaw(pair: Pair) -> Flaw | None:
    ours, theirs = _spans(pair.source), _spans(pair.target)
    lost, added = _absent(ours, theirs, pair.target), _absent(theirs, ours, pair.source)
    if lost:
        noun = ours[lost[0]]
        return difference("code", noun, lost, (x for x in added if theirs[x] == noun))
    if _UNNAMED.findall(pair.source) != _UNNAMED.findall(pair.target):
        return Flaw("code", "the placeholders without names changed their order or number")
    for span in added:
        # A new placeholder has nothing to fill it, so not even `reverse` may add one.
        relation = "" if theirs[span] == "placeholder" else pair.relation
        if flaw := difference("code", theirs[span], [], [span], relation):
            return flaw
    return None


def _absent(spans: dict[str, str], others: dict[str, str], text: str) -> list[str]:
    unlisted = [span for span in spans if span not in others][:_MAX_SEARCHED]
    return [span for span in unlisted if not _holds(text, span)]


def _holds(text: str, span: str) -> bool:
    return span in text and bool(re.search(_whole(span), text))


def _whole(span: str) -> str:
    """A pattern that does not find ./build in ./build/cache, nor {name} in {{name}}."""
    if span[0] in "{<[%$":
        return rf"(?<!\{{){re.escape(span)}(?!\}})" + r"\b" * span[-1].isalnum()
    return rf"(?<![\w/\\@.-]){re.escape(span)}(?!{_GOES_ON})"


def _spans(text: str) -> dict[str, str]:
    """Each span, and what to call it."""
    spans = {}
    for found in _SPAN.finditer(text):
        span = found[kind := str(found.lastgroup)]
        if kind not in ("quoted", "placeholder"):
            span = span.rstrip(_ENDING_MARKS + ")" * (span.count(")") > span.count("(")))
        spans[span] = "code" if kind == "quoted" else kind
    return spans
