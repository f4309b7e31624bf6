"""The files and models that the manual's examples expect a reader to have, at toy size."""

import gzip
import json
import re

from commands import ROOT, write
from toy_pairs import toy_pairs

from fairseq_para.pretrained import choices

WORDINGS = {
    ("author", "title"): ["Who wrote {}?", "name the writer of {}", "who is the author of {}"],
    ("books", "author"): ["Which books are by {}?", "list the works of {}", "what did {} write"],
}
NAMES = ["Moby Dick", "Dune", "Emma", "Jane Austen", "Ulysses", "Mary Shelley"]
PAIRS = toy_pairs(3, seed=1)
SENTENCES = [pair.source for pair in PAIRS[::3]]
_REWORDINGS = {
    "The small": "The little",
    "is near": "stands close to",
    "Who wrote": "Which person penned",
    "name the writer": "give the author",
    "list the works": "show the books",
}


def reworded(sentence):
    """What the toy writer answers."""
    for old, new in _REWORDINGS.items():
        sentence = sentence.replace(old, new)
    return sentence


def furnish(folder, nli, generator):
    """A folder is found before the hub's model of that name, so toys stand in for downloads."""
    encoders = choices.ENCODER, choices.SIMILARITY_MODEL
    oracles = choices.LARGE_ORACLE, choices.ORACLE, choices.FAST_ORACLE, choices.STRONG_JUDGE
    links = dict.fromkeys([*encoders, *oracles], nli) | {choices.GENERATOR: generator}
    links |= {name: ROOT / name for name in ("preprocess", "recipes")}
    links["runs/quickstart/joint"] = ROOT / "tests/stored/release-3/plain"
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)
    add(folder, {".venv/bin/activate": []})


def add(folder, files):
    for name, lines in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(path, lines)
        if path.suffix == ".gz":
            path.write_bytes(gzip.compress(path.read_bytes()))


def parsing_files():
    rows = [
        (wording.format(name), json.dumps({"ask": ask, slot: name}))
        for name in NAMES
        for (ask, slot), wordings in WORDINGS.items()
        for wording in wordings
    ]
    lines = [*map("\t".join, rows)]
    rasa = ["nlu:", "- intent: author", "  examples: |"]
    rasa += [f"    - Who wrote [{name}](title)?" for name in NAMES]
    snips = {"author": [{"data": [{"text": "who wrote "}, {"text": "Dune", "entity": "title"}]}]}
    return {
        "train.tsv": lines[:-2],
        "test.tsv": lines[-2:],
        "corpus.tsv": lines[:12],
        "new-rows.tsv": ['when did Emma come out\t{"ask": "year", "title": "Emma"}'],
        "rows.csv": ["question,sql", *(f"who wrote {x},SELECT a WHERE t='{x}'" for x in NAMES)],
        "values.tsv": ["author\tUrsula K. Le Guin", "title\tKindred"],
        "questions.txt": ["Who wrote Dune?"],
        "nlu.yml": rasa,
        "data/nlu.yml": rasa,
        "train_author.json.gz": [json.dumps(snips)],
        "nli.jsonl": _nli_lines(),
    }


def paraphrasing_files():
    lines = [pair.line() for pair in PAIRS]
    sick = ["sentence_A\tsentence_B\tentailment_AB\tentailment_BA\tSemEval_set"]
    sick += [
        f"{pair.source}\t{pair.target}\tA_entails_B\tB_{back}_A\t{split}"
        for split, start in {"TRAIN": 0, "TRIAL": 3, "TEST": 6}.items()
        for pair, back in zip(PAIRS[start : start + 2], ("entails", "neutral"), strict=True)
    ]
    reordered = [
        re.sub(r"The (.*) is near (.*)\.", r"\g<0>\tNear \2 is the \1.", pair.source)
        for pair in toy_pairs(4, seed=2)[::3]
    ]
    return {
        "sentences.txt": SENTENCES,
        "pairs.tsv": lines[:-3],
        "candidates.tsv": lines,
        "test.tsv": lines[-3:],
        "nli.jsonl": _nli_lines(),
        "nli-dev.jsonl": _nli_lines(),
        "SICK.txt": sick,
        "DATA/paraphrase/wiki-entailments.tsv.gz": reordered,
        "DATA/paraphrase/sugarcrepe-pp.tsv.gz": reordered[:1],
        "DATA/nli/taxinli10k.tsv.gz": [f"{x}\tentailment" for x in reordered],
        "DATA/paraphrase/tatoeba/eng1.txt": SENTENCES,
        "DATA/paraphrase/tatoeba/eng2.txt": map(reworded, SENTENCES),
        "DATA/en-cs/tatoeba/tatoeba.en": SENTENCES,
    }


def do_the_readers_part(code, folder):
    """What must happen between the last example and this one."""
    if "rating-sheet" in code:  # A paraphraser that has learned nothing leaves nothing to rate.
        write(folder / "mine.txt", [pair.target for pair in PAIRS[-3:]])
    if "score-ratings" in code:
        _rate(folder)


def _rate(folder):
    header, *rows = (folder / "ratings/sheet.csv").read_text(encoding="utf-8").splitlines()
    for rater in (1, 2):
        filled = [f"{row.rstrip(',')},{rater},3,5,forward" for row in rows]
        write(folder / f"rater-{rater}.csv", [header, *filled])


def _nli_lines():
    rows = ({"premise": x.source, "hypothesis": x.target, "label": 0} for x in PAIRS[1::3])
    return [*map(json.dumps, rows)]
