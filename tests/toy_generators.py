"""A tiny T5 and a tiny BART, with tokenizers of their kinds, that need no download."""

import string

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from toy_pairs import WORDS
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    PreTrainedTokenizerFast,
    T5Config,
    T5ForConditionalGeneration,
)


def tiny_t5(folder):
    specials = ["<pad>", "</s>", "<unk>"]
    pieces = [f"▁{word}" for word in (*WORDS, "The", "paraphrase:", "summarize:", "elaborate:")]
    pieces += ["▁", *string.ascii_letters, *string.digits, *".,:?", *"äöüéèêëàâîïô"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in specials + pieces], unk_id=2))
    tokenizer.add_special_tokens(specials)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    sizes = {"d_model": 48, "d_kv": 12, "d_ff": 48, "num_layers": 1, "num_heads": 4}
    config = T5Config(
        vocab_size=tokenizer.get_vocab_size(),
        **sizes,
        feed_forward_proj="gated-gelu",
        decoder_start_token_id=0,
    )
    torch.manual_seed(0)
    return _saved(T5ForConditionalGeneration(config), tokenizer, folder)


def tiny_bart(folder):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>", "<unk>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([f" {word}" for word in WORDS], trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=16,
        init_std=0.3,
        **{f"{part}_{name}": x for part in ("encoder", "decoder") for name, x in sizes.items()},
    )
    torch.manual_seed(0)
    network = BartForConditionalGeneration(config)
    network.final_logits_bias.normal_()
    return _saved(network, tokenizer, folder)


def _saved(network, tokenizer, folder):
    network.save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return folder
