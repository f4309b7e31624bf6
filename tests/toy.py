"""A made-up task that needs copying: calls to and payments between people with new names."""

import random

WORDINGS = {
    "( call ( person {0} ) )": ["call {0}", "please ring {0} now", "get {0} on the phone"],
    "( pay ( from {0} ) ( payee {1} ) )": ["{0} pays {1}", "send {1} money of {0}"],
}
UNSEEN = [
    ("call Žyxwü-9", "( call ( person Žyxwü-9 ) )"),
    ("Žyxwü-9 pays 李雷", "( pay ( from Žyxwü-9 ) ( payee 李雷 ) )"),
    ("send Ana money of Bo", "( pay ( from Bo ) ( payee Ana ) )"),
    ("please ring </s> now", "( call ( person </s> ) )"),
    ("<unk> pays <pad>", "( pay ( from <unk> ) ( payee <pad> ) )"),
    ("Ana pays Ana", "( pay ( from Ana ) ( payee Ana ) )"),
]


def toy_rows(fillings, seed):
    generator = random.Random(seed)
    rows = []
    for _ in range(fillings):
        for target, sources in WORDINGS.items():
            names = [f"n{generator.randrange(10**6)}" for _ in range(2)]
            rows += [(source.format(*names), target.format(*names)) for source in sources]
    return rows
