"""The encoders of `para_lstm`, in the shape that fairseq's search expects."""

from argparse import Namespace
from collections.abc import Mapping, Sequence

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder
from torch import Tensor, nn

from fairseq_para.errors import InputError
from fairseq_para.models.presets import BERT_LR_SCALE
from fairseq_para.modules.char_ngrams import CharNgrams, Grams, WordShapes
from fairseq_para.modules.embedding import INITIAL_SCALE, WordDropout, word_embedding
from fairseq_para.modules.encoder import BiLSTM, Encoding, GatedAverage, Shortcut, mean_over_words
from fairseq_para.modules.layers import Dropout, Linear
from fairseq_para.modules.pair_losses import mean_the_same
from fairseq_para.pretrained.encoder import PretrainedEncoder, download, rebuild
from fairseq_para.text.spelling import affix_hashes, gram_hashes


class Encoder(FairseqEncoder):
    def __init__(
        self, args: Namespace, dictionary: Dictionary, pretrained: PretrainedEncoder | None
    ) -> None:
        super().__init__(dictionary)
        self.pretrained = pretrained
        self.reads_texts = pretrained is not None
        # A paraphrase with its source's values put in would be in no cache, and would give the
        # pair away in pretraining.
        is_cached = pretrained is not None and not pretrained.lr_scale
        self.is_fine_tuned = pretrained is not None and not is_cached
        self.reads_stored_values = is_cached or args.encoder_type != "lstm"

    def reorder_encoder_out(self, encoder_out: Encoding, new_order: Tensor) -> Encoding:
        """fairseq's search only repeats sources, or drops them. The decoder reads each once, at
        the first step, and keeps track of them itself."""
        return encoder_out


class RecurrentEncoder(Encoder):
    """The LSTM reads embeddings, and perhaps character n-grams and pretrained states. GRAN differs
    from it only in the sentence vector."""

    def __init__(
        self, args: Namespace, dictionary: Dictionary, pretrained: PretrainedEncoder | None
    ) -> None:
        super().__init__(args, dictionary, pretrained)
        size, width = args.encoder_embed_dim, 2 * args.encoder_hidden_size
        input_size = size + (pretrained.width if pretrained else 0)
        self.embedding = word_embedding(len(dictionary), size, dictionary.pad())
        self.word_dropout = WordDropout(
            dictionary.count, dictionary.nspecial, args.word_dropout, args.rare_word_dropout
        )
        self.lstm = BiLSTM(
            input_size, args.encoder_hidden_size, args.encoder_layers, args.encoder_dropout_out
        )
        self.shortcut = Shortcut(input_size, width) if args.layer_norm else None
        # Checkpoints hold the character n-grams under this name.
        self.spelling = CharNgrams(args.spelling_buckets, size) if args.spelling_buckets else None
        self.shapes = WordShapes(size) if args.word_shapes else None
        spelling = affix_hashes if args.spelling_affixes else gram_hashes
        self.reads_spelling = spelling if args.spelling_buckets or args.word_shapes else None
        self.average = GatedAverage(input_size, width) if args.encoder_type == "gran" else None
        self.dropout_in = Dropout(args.encoder_dropout_in)
        self.dropout_out = Dropout(args.encoder_dropout_out)

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        copy_ids: Tensor | None = None,
        texts: Sequence[str] | None = None,
        grams: Grams | None = None,
    ) -> Encoding:
        hidden, padding = self.word_dropout(src_tokens), src_tokens == self.dictionary.pad()
        inputs = self.embedding(src_tokens.masked_fill(hidden.word, self.dictionary.unk()))
        if self.spelling is not None:
            inputs = inputs + self.spelling(grams, hidden.char_ngrams)
        if self.shapes is not None and grams is not None:
            inputs = inputs + self.shapes(grams["shapes"])
        inputs = self.dropout_in(inputs)
        if self.pretrained is not None:
            inputs = torch.cat([inputs, self._features(self.pretrained(texts).to(inputs))], dim=-1)
        states, summary = self.lstm(inputs, src_lengths)
        if self.average is not None:
            summary = self.average(states, inputs, padding)
        if self.shortcut is not None:
            states = self.shortcut(states, inputs)
        return Encoding(self.dropout_out(states), summary, padding, hidden.word, copy_ids)

    def _features(self, states: Tensor) -> Tensor:
        """At the embeddings' scale, whatever the model's is. A sentence has one dropout mask."""
        states = nn.functional.layer_norm(states, (int(states.size(-1)),)) * INITIAL_SCALE
        return states * self.dropout_in(torch.ones_like(states[:, :1]))


class BertEncoder(Encoder):
    """The pretrained encoder in place of the LSTM."""

    pretrained: PretrainedEncoder

    def __init__(self, args: Namespace, dictionary: Dictionary, bert: PretrainedEncoder) -> None:
        super().__init__(args, dictionary, bert)
        width = 2 * args.encoder_hidden_size
        self.projection = nn.Sequential(Linear(bert.width, width), nn.LayerNorm(width))
        self.detector = Linear(bert.width, 1)
        self.dropout_out = Dropout(args.encoder_dropout_out)

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        copy_ids: Tensor | None = None,
        texts: Sequence[str] | None = None,
        grams: Grams | None = None,
    ) -> Encoding:
        states = self.projection(self.pretrained(texts).to(self.detector.weight))
        padding = src_tokens == self.dictionary.pad()
        summary, nothing_hidden = mean_over_words(states, padding), torch.zeros_like(padding)
        return Encoding(self.dropout_out(states), summary, padding, nothing_hidden, copy_ids)

    def detection_loss(
        self, sources: Sequence[str], paraphrases: Sequence[str], meanings: Tensor
    ) -> Tensor:
        """Tells each pair from its source with the paraphrase of another meaning, drawn from the
        batch. A sum over pairs, each the mean of the two."""
        differs = ~mean_the_same(meanings, meanings)
        drawn = (torch.rand(differs.shape, device=differs.device) + differs).argmax(-1)
        others = [paraphrases[row] for row in drawn.tolist()]
        states = self.pretrained.pair_states([*sources, *sources], [*paraphrases, *others])
        true, false = self.detector(states.to(self.detector.weight)).float().view(2, -1)
        softplus = nn.functional.softplus
        return (softplus(-true) + softplus(false) * differs.any(-1)).sum() / 2


def build_encoder(
    args: Namespace, dictionary: Dictionary, files: Mapping[str, str] | None
) -> Encoder:
    """With the `files` of a checkpoint, nothing is downloaded."""
    is_bert, lr_scale = args.encoder_type == "bert", args.pretrained_lr_scale
    if not args.pretrained_encoder:
        if is_bert or lr_scale:
            raise InputError(
                "--encoder-type bert and --pretrained-lr-scale need --pretrained-encoder MODEL"
            )
        return RecurrentEncoder(args, dictionary, None)
    network, files = (rebuild(files), files) if files else download(args.pretrained_encoder)
    pretrained = PretrainedEncoder(
        network, files, BERT_LR_SCALE * is_bert if lr_scale is None else lr_scale
    )
    return (BertEncoder if is_bert else RecurrentEncoder)(args, dictionary, pretrained)
