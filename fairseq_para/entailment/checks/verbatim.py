"""Code, addresses, placeholders and whatever the user protects survive letter for letter."""

import re
from collections.abc import Iterator, Sequence

from fairseq_para.entailment.checks.flaw import Flaw, difference, shown
from fairseq_para.entailment.english import FUNCTION_WORDS, listed
from fairseq_para.entailment.pairs import Pair

MASK = "verbatimtext"

# Every repeat is bounded or starts at a word's edge, so that a long line takes linear time.
_SPAN = re.compile(
    r"""`(?P<quoted>[^`]{1,300})`
    | (?P<placeholder>\$?\{\{?[^{}]{0,80}\}\}? | %(?:\(\w{1,40}\)|\d\$)[a-z]
        | (?<![\d%])%[\d.]{0,5}[sdf]\b
        | </?[A-Za-z][\w-]{0,40}(?:\ [\w-]{1,40}=[^<>]{1,200})?/?> | \[[A-Z][A-Z\d_\ ]{1,40}\]
        | \$[A-Z_]{2}\w*)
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
_NOUNS = {"quoted": "code", "flag": "command"}
_ENDING_MARKS = ".,;:!?'’”"
_RUNNING = listed("run running type execute enter")
_TOOLS = listed("apt apt-get brew cargo conda docker git kubectl make npm pip sudo systemctl yarn")
_TOOL = re.compile(
    rf"\b(?i:{'|'.join(sorted(_RUNNING))}) ((?:(?:{'|'.join(sorted(_TOOLS))}) ){{1,2}}[a-z][\w-]*)"
)
_BEFORE_FLAGS = FUNCTION_WORDS | _RUNNING | listed("use using pass passing add set flag option")
_COMMAND_WORDS = re.compile(r"(?<!\S)(?:[a-z][\w-]{0,30} ){1,3}$")
_COMMAND_REACH = 100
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
    for span in added:
        # A new placeholder has nothing to fill it, so not even `reverse` may add one.
        relation = "" if theirs[span] == "placeholder" else pair.relation
        if flaw := difference("code", theirs[span], [], [span], relation):
            return flaw
    return None


def masked(pair: Pair) -> tuple[str, str]:
    """With one made-up word for each span, whose digits and marks would mislead other checks."""
    if not (longest := _masked_spans(pair)):
        return pair.source, pair.target
    masks = {span: f" {MASK}{number} " for number, span in enumerate(longest)}
    pattern = re.compile("|".join(map(_whole, longest)))
    source, output = (pattern.sub(lambda found: masks[found[0]], text) for text in pair[:2])
    return source, output


def unmasked(flaw: Flaw, pair: Pair) -> Flaw:
    """With the pair's own text in its reason."""
    spans = {f"{MASK}{number}": span for number, span in enumerate(_masked_spans(pair))}
    reason = re.sub(rf"{MASK}\d+", lambda found: spans.get(found[0], found[0]), flaw.reason)
    return flaw._replace(reason=" ".join(reason.split()))


def _masked_spans(pair: Pair) -> list[str]:
    spans = {**_spans(pair.source), **_spans(pair.target)}
    return sorted(spans, key=len, reverse=True)[:_MAX_SEARCHED]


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
    spans = {text[start:end]: noun for start, end, noun in _joined(text) if start < end}
    for found in _TOOL.finditer(text):
        if found[1].split()[-1] not in FUNCTION_WORDS:
            spans[found[1]] = "command"
    return spans


def _joined(text: str) -> list[tuple[int, int, str]]:
    """A flag makes one command of the program before it and the flags and paths after it."""
    spans: list[tuple[int, int, str]] = []
    for start, end, noun in _matches(text):
        if spans and spans[-1][2] == "command" and text[spans[-1][1] : start] == " ":
            start, _, noun = spans.pop()
        elif noun == "command":
            start = _program_start(text, start)
        spans.append((start, end, noun))
    return spans


def _matches(text: str) -> Iterator[tuple[int, int, str]]:
    for found in _SPAN.finditer(text):
        kind = str(found.lastgroup)
        span = found[kind]
        if kind not in ("quoted", "placeholder"):
            span = span.rstrip(_ENDING_MARKS)
            if span.count(")") > span.count("("):
                span = span.rstrip(")" + _ENDING_MARKS)
        yield found.start(kind), found.start(kind) + len(span), _NOUNS.get(kind, kind)


def _program_start(text: str, flag: int) -> int:
    found = _COMMAND_WORDS.search(text, max(0, flag - _COMMAND_REACH), flag)
    for word in reversed(found[0].split() if found else []):
        if word in _BEFORE_FLAGS:
            break
        flag -= len(word) + 1
    return flag
