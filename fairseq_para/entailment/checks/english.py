"""The closed classes of English words, and a rough stemmer."""

import re


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def spellings(groups: str) -> dict[str, str]:
    """Maps each word to the first of its group. Commas part the groups."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


ARTICLES = listed("a an the")
POSSESSIVES = listed("my your his her its our their")
DETERMINERS = ARTICLES | POSSESSIVES | listed("this these those some any each every all another")
BE = listed("am is are was were be been being")
MODALS = listed("can could may might must shall should will would")
AUXILIARIES = BE | MODALS | listed("has have had having do does did")
SUBJECTS = listed("i you he she it we they there someone somebody everyone everybody nobody")
OBJECTS = listed("me you him her it us them")
ASKING = listed("who whom whose what which when where why how")
COORDINATORS = listed("and or but nor")
SUBORDINATORS = listed("because although though while whereas if unless whether so")
PREPOSITIONS = listed(
    """about above across after against along among around as at before behind below beneath beside
    between beyond by despite down during for from in inside into like near of off on onto out
    outside over past per since than through throughout till to toward towards under until up upon
    via with within without"""
)
FUNCTION_WORDS = (
    (DETERMINERS | AUXILIARIES | SUBJECTS | OBJECTS | ASKING | PREPOSITIONS)
    | (COORDINATORS | SUBORDINATORS)
    | listed(
        "'s ok okay that no not never none neither either both then here also too very just please"
    )
)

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
