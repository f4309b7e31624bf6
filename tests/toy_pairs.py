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
_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", "##s", *WORDS]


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
    model = _bert(names or order)
    with torch.no_grad():
        model.classifier.weight.copy_(model.classifier.weight[[*map(CLASSES.index, order)]])
        if always:
            model.classifier.bias[order.index(always)] = 1000
    return _saved(model, folder)


@torch.no_grad()
def counting_nli(folder):
    """A text entails any that has no more tokens. That is right for all the toy pairs."""
    model = _bert(CLASSES)
    for name, weight in model.named_parameters():
        weight.fill_("LayerNorm.weight" in name)
    # With no queries, attention takes the mean of +1 for the premise and -1 for the hypothesis.
    model.bert.embeddings.token_type_embeddings.weight[:, :2] = torch.tensor([[1, -1], [-1, 1]])
    attention = model.bert.encoder.layer[0].attention
    attention.self.value.weight[0, 0] = 1
    # [CLS] counts for the premise, so the mean is above 0 unless the hypothesis is longer.
    attention.output.dense.weight[2:4, 0] = torch.tensor([1000, -1000])
    attention.output.dense.bias[2:4] = torch.tensor([-10, 10])
    model.bert.pooler.dense.weight[0, 2] = 1
    model.classifier.weight[CLASSES.index("entailment"), 0] = 5
    model.classifier.weight[CLASSES.index("neutral"), 0] = -5
    return _saved(model, folder)


def _bert(classes):
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(_PIECES),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=1.0,
        id2label=dict(enumerate(classes)),
    )
    return BertForSequenceClassification(config)


def _saved(model, folder):
    model.save_pretrained(folder)
    BertTokenizer(vocab={piece: i for i, piece in enumerate(_PIECES)}).save_pretrained(folder)
    return folder
