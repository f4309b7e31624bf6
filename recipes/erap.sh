#!/usr/bin/env bash
# From SICK.txt alone to a paraphraser in OUT/model, and its scores on 600 of the test pairs.
#
# Usage: recipes/erap.sh SICK_FILE OUT [FIT_PARAPHRASER_FLAGS...]
#
# SICK_FILE is as for preprocess/sick.sh. Finished steps are skipped. It prints each fairseq
# command that it runs, and the scores also go to OUT/scores.md.
set -euo pipefail
preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# >= 2)) || fail "usage: $0 SICK_FILE OUT [FIT_PARAPHRASER_FLAGS...]"
out=$2 text=$2/text
"$preprocess/sick.sh" "$1" "$text"
shift 2

fairseq-para fit-paraphraser --train "$text/train.tsv" --valid "$text/valid.tsv" \
  --out "$out/model" --int8 "$@"
into "$out/paraphrase.txt" fairseq-para paraphrase "$out/model" "$text/sample.tsv" --min-change 0
into "$out/scores.md" fairseq-para score-paraphrases "$out/paraphrase.txt" \
  --test "$text/sample.tsv" --train "$text/train.tsv" --judge "$small_judge"
cat "$out/scores.md"
