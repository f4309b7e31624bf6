"""A made-up paraphrasing task, and tiny Hugging Face models that need no download."""

import random

import torch
from commands import write
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

from fairseq_para.entailment.pairs import Pair
from fairseq_para.entailment.relations import CLASSES

ANIMALS = ["dog", "cat", "horse", "goat", "duck"]
PLACES = ["barn", "lake", "road", "gate"]
WORDS = [*ANIMALS, *PLACES, "a", "the", "of", "is", "near", "by", "small", "today", "old"]


def toy_pairs(count, seed):
    """Each sentence holds a name that no other does."""
    chance = random.Random(seed)
    pairs = []
    for _ in range(count):
        name = "".join(chance.choices("bcdfglmnprst", k=6)).capitalize()
        source = f"The small {chance.choice(ANIMALS)} of {name} is near a {chance.choice(PLACES)}."
        pairs += toy_answers(source)
    return pairs


def toy_answers(source):
    return [
        Pair(source, source.replace("near", "by"), "equivalent"),
        Pair(source, source.replace("small ", ""), "forward"),
        Pair(source, source.replace(".", ", today."), "reverse"),
    ]


def write_pairs(path, pairs):
    return write(path, [pair.line() for pair in pairs])


def tiny_nli(folder, order=CLASSES, names=None, always=None):
    """A model with arbitrary but fixed opinions, or one that `always` gives the same class."""
    torch.manual_seed(0)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", "##s", *WORDS]
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=1.0,
        id2label=dict(enumerate(names or order)),
    )
    model = BertForSequenceClassification(config)
    with torch.no_grad():
        model.classifier.weight.copy_(model.classifier.weight[[*map(CLASSES.index, order)]])
        if always:
            model.classifier.bias[order.index(always)] = 1000
    model.save_pretrained(folder)
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder
