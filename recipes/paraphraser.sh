#!/usr/bin/env bash
# Trains the general English paraphraser into OUT/model.
#
# Usage: recipes/paraphraser.sh DATA OUT [FIT_PARAPHRASER_FLAGS...]
#
# DATA holds:
#   nli/taxinli10k.tsv.gz            MultiNLI pairs, from github.com/microsoft/TaxiNLI
#   nli/snli_1.0_dev.jsonl.gz        SNLI's development set
#   paraphrase/tatoeba/eng{1,2}.txt  github.com/Helsinki-NLP/OPUS-MT-testsets
#   en-cs/tatoeba/tatoeba.en         the same
#   sick/SICK.txt                    as for preprocess/sick.sh; only its training pairs are learned
# Finished steps are skipped. PERCENT scales the number of pairs, and START names the generator.
set -euo pipefail
preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# >= 2)) || fail "usage: $0 DATA OUT [FIT_PARAPHRASER_FLAGS...]"
data=$1 out=$2 text=$2/text percent=${PERCENT:-100}
shift 2

made_from "$text/pairs.tsv" "PERCENT=$percent" "$data"/{nli,paraphrase/tatoeba,en-cs/tatoeba,sick}
into "$text/pairs.tsv" python "$preprocess/general_pairs.py" "$data" "$percent"
[[ -f $text/labelled.tsv ]] || fairseq-para label "$text/pairs.tsv" --out "$text/labelled.tsv"
into "$text/sick.tsv" fairseq-para pairs "$data/sick/SICK.txt" --sick train --sample $((6 * percent))
into "$text/train.tsv" awk 'FNR % 70 || NR > FNR' "$text/labelled.tsv" "$text/sick.tsv"
into "$text/valid.tsv" awk 'FNR % 70 == 0' "$text/labelled.tsv"

fairseq-para fit-paraphraser --train "$text/train.tsv" --valid "$text/valid.tsv" \
  --out "$out/model" --start "${START:-google/flan-t5-small}" "$@"
