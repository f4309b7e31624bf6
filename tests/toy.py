"""A made-up task that needs copying: calls to and payments between people with new names."""

import random

WORDINGS = {
    "( call ( person {0} ) )": ["call {0}", "please ring {0} now", "get {0} on the phone"],
    "( pay ( from {0} ) ( payee {1} ) )": ["{0} pays {1}", "send {1} money of {0}"],
}
# Each name is one token, as in training.
UNSEEN = [
    ("call Žyxwü_9", "( call ( person Žyxwü_9 ) )"),
    ("Žyxwü_9 pays 雷", "( pay ( from Žyxwü_9 ) ( payee 雷 ) )"),
    ("send Ana money of Bo", "( pay ( from Bo ) ( payee Ana ) )"),
    ("please ring Straße now", "( call ( person Straße ) )"),
    ("unk pays McPAD", "( pay ( from unk ) ( payee McPAD ) )"),
    ("Ana pays Ana", "( pay ( from Ana ) ( payee Ana ) )"),
]
# Names of several tokens, some of which fairseq has as its own symbols.
MARKED = [
    ("call Žyxwü-9", "( call ( person Žyxwü-9 ) )"),
    ("Žyxwü-9 pays 李雷", "( pay ( from Žyxwü-9 ) ( payee 李雷 ) )"),
    ("please ring </s> now", "( call ( person </s> ) )"),
    ("get <unk> on the phone", "( call ( person <unk> ) )"),
    ("send <pad> money of Bo", "( pay ( from Bo ) ( payee <pad> ) )"),
]
MARKED_SHAPES = ["n{0}", "n{0}-m{0}", "n{0} m{0}", "<n{0}>", "</n{0}>"]


def toy_rows(fillings, seed, shapes=("n{0}",)):
    generator = random.Random(seed)
    rows = []
    for _ in range(fillings):
        for target, sources in WORDINGS.items():
            numbers = [generator.randrange(10**6) for _ in range(2)]
            names = [shapes[number % len(shapes)].format(number) for number in numbers]
            rows += [(source.format(*names), target.format(*names)) for source in sources]
    return rows
