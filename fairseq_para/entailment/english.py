"""The English that the checks and polarity both know: word classes, idioms, grades and stems."""

import re
from collections.abc import Sequence


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def spellings(groups: str) -> dict[str, str]:
    """Maps each word to the first of its group. Commas part the groups."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


ARTICLES = listed("a an the")
POSSESSIVES = listed("my your his her its our their")
DEMONSTRATIVES = listed("this these those")
DETERMINERS = ARTICLES | POSSESSIVES | DEMONSTRATIVES | listed("some any each every all another")
PLURAL_QUANTIFIERS = listed("all few many most several")
# A demonstrative is left out because it often stands alone, as in "this works".
NOUN_OPENERS = (DETERMINERS - DEMONSTRATIVES) | PLURAL_QUANTIFIERS | listed("'s no")
BE = listed("am is are was were be been being")
PRIMARY_VERBS = BE | listed("has have had having do does did")
MODALS = listed("can could may might must shall should will would")
AUXILIARIES = PRIMARY_VERBS | MODALS
FINITE_AUXILIARIES = AUXILIARIES - listed("be been being having")
PERSONAL_SUBJECTS = listed("i you he she we they")
SUBJECTS = PERSONAL_SUBJECTS | listed("it there someone somebody everyone everybody nobody")
OBJECTS = listed("me you him her it us them")
ASKING = listed("who whom whose what which when where why how")
RELATIVES = listed("who whom whose which that where")
CLAUSE_MARKS = listed(", ; : . ! ? ( ) —")
COORDINATORS = listed("and or but nor")
SUBORDINATORS = listed("because although though while whereas if unless whether so")
PREPOSITIONS = listed(
    """about above across after against along among around as at before behind below beneath beside
    between beyond by despite down during for from in inside into like near of off on onto out
    outside over past per since than through throughout till to toward towards under until up upon
    via with within without"""
)
# The others are often a verb, a verb's particle or a conjunction.
SURE_PREPOSITIONS = PREPOSITIONS - listed(
    "like up down out off along past after before since till until"
)
FUNCTION_WORDS = (
    (DETERMINERS | AUXILIARIES | SUBJECTS | OBJECTS | ASKING | PREPOSITIONS)
    | (COORDINATORS | SUBORDINATORS)
    | listed(
        "'s ok okay that no not never none neither either both then here also too very just please"
    )
)

NEGATORS = listed("no not never none nobody nothing nowhere neither without")
_AFTER_IDLE_NEGATORS = listed("only just less fewer matter doubt")


def idiom_length(words: Sequence[str], place: int) -> int:
    """In words, of an idiom in which the "no" or "not" at `place` denies nothing. Else 0."""

    def at(step: int) -> str:
        return words[place + step] if 0 <= place + step < len(words) else ""

    is_deadline = at(1) in ("later", "earlier") and at(2) == "than"
    if at(0) in ("no", "not") and (is_deadline or at(1) in _AFTER_IDLE_NEGATORS):
        return 2
    if at(0) == "not":  # "Like it or not", and a tag such as "..., isn't it?"
        return int(at(-1) == "or" or (at(-2), at(2)) == (",", "?"))
    is_number = at(1)[:1].isdigit() and "-" not in (at(2), *at(1))  # Not "no 5-year-old".
    return int(at(0) == "no" and (is_number or at(1) in (",", ".")))  # "No 10" and "No, thanks".


# An ending alone would also find "forest", "request" and "Budapest".
_ADJECTIVES = listed(
    """big bold brave brief bright broad busy calm cheap clean clear close cold cool costly cute
    dark deadly dear deep dense dirty dry dull early easy fair far fast fat few fierce fine firm fit
    flat fresh friendly full funny gentle grand great happy hard harsh healthy heavy high hot huge
    kind large late lazy light long loud low lucky mild narrow near neat new nice noisy odd old poor
    pretty pricey pure quick quiet rare rich risky rough sad safe scary shallow sharp short sick
    simple slim slow small smart smooth soft steep strange strict strong sunny sweet tall tasty
    thick thin tight tiny tough ugly warm weak wealthy wet wide wild wise young"""
)


def _graded(adjective: str, ending: str) -> set[str]:
    roots = (adjective, adjective + adjective[-1], adjective.removesuffix("e"))
    return {root + ending for root in (*roots, adjective.rstrip("ey") + "i")}


SUPERLATIVES = {form: word for word in _ADJECTIVES for form in _graded(word, "est")}
SUPERLATIVES |= {"best": "good", "worst": "bad", "farthest": "far", "furthest": "far"}
SUPERLATIVES |= {"eldest": "old"}
COMPARATIVES = {form: word for word in _ADJECTIVES for form in _graded(word, "er")}
COMPARATIVES |= {"better": "good", "worse": "bad"}

_IRREGULAR = spellings(
    """be is are was were been, beat beaten, begin began begun, bite bit bitten, break broke broken,
    bring brought, build built, buy bought, catch caught, child children, choose chose chosen,
    do did does done, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
    feed fed, fight fought, find found, fly flew flown, forget forgot forgotten, get got,
    give gave given, go goes went gone, hear heard, hide hid hidden, hold held, keep kept,
    know knew known, lead led, leave left, lend lent, lose lost, make made, man men, meet met,
    pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shoot shot,
    show shown, sing sang sung, speak spoke spoken, steal stole stolen, strike struck,
    take took taken, teach taught, tell told, think thought, throw threw thrown, wear wore worn,
    win won, woman women, write wrote written"""
)
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s)$")


def stem(word: str) -> str:
    """The same for the forms of one noun or verb. It need not be a word itself."""
    if not word.isalpha():
        return word
    word = _IRREGULAR.get(word) or _ENDING.sub("", word)
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        word = word[:-1]
    return word[:-1] + "i" if len(word) > 2 and word[-1] == "y" else word


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))
