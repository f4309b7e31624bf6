"""The names under which the plugin registers its parts with fairseq."""

MULTITASK, PARAPHRASING = "paraphrase_multitask", "entailment_paraphrase"
PRETRAINED, FUSED_ADAM = "para_pretrained", "para_adam"
