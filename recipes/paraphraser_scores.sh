#!/usr/bin/env bash
# Scores the general paraphraser on a corpus that it never saw, then tunes and scores it on SICK.
#
# Usage: recipes/paraphraser_scores.sh DATA OUT [FAIRSEQ_TRAIN_FLAGS...]
#
# DATA and OUT are those of recipes/paraphraser.sh, which must have finished. DATA also holds
# paraphrase/paranmt/reference.txt. It prints tables, and draws OUT/sick/trade-off.svg. Finished
# steps are skipped. Variables, with their defaults: PARTS="unseen sick"  SENTENCES=300  SAMPLE=600
set -euo pipefail
here=$(dirname "$0") preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# >= 2)) || fail "usage: $0 DATA OUT [FAIRSEQ_TRAIN_FLAGS...]"
data=$1 out=$2 parts=${PARTS:-unseen sick}
shift 2
[[ -f $out/model/report.html ]] || fail "$out has no finished model; run recipes/paraphraser.sh"

# There are no references in all three relations, so the source stands in and BLEU means nothing.
requests() {
  awk 'NF >= 8 && NF <= 30 && !seen[$0]++ { print $0 "\t" $0 }' "$data/paraphrase/paranmt/reference.txt" |
    fairseq-para pairs --sample "${SENTENCES:-300}" |
    awk '{ print $0 "\tequivalent\n" $0 "\tforward\n" $0 "\treverse" }'
}

if [[ $parts == *unseen* ]]; then
  at=$out/unseen
  made_from "$at" "SENTENCES=${SENTENCES:-300}" "$data/paraphrase/paranmt/reference.txt"
  into "$at/requests.tsv" requests
  into "$at/General.txt" fairseq-para paraphrase "$out/model" "$at/requests.tsv" --min-change 0
  into "$at/scores.md" fairseq-para score-paraphrases "$at/General.txt" --test "$at/requests.tsv" \
    --judge "$small_judge"
  cat "$at/scores.md"
fi

if [[ $parts == *sick* ]]; then
  at=$out/sick
  "$preprocess/sick.sh" "$data/sick/SICK.txt" "$at"
  made_from "$at/aware/report.html" "$(names_of "$@")"
  [[ -f $at/aware/report.html ]] || fairseq-para fit-paraphraser --start "$out/model" \
    --train "$at/train.tsv" --valid "$at/valid.tsv" --out "$at/aware" --reward-updates 30 \
    -- --max-epoch 3 "$@"
  tuned=$at/aware/supervised
  into "$at/test/Fine-tuned.txt" fairseq-para paraphrase "$tuned" "$at/test.tsv" --fast
  sample() {
    into "$at/sample/$1.txt" fairseq-para paraphrase "$2" "$at/sample.tsv" --min-change 0 "$3"
  }
  sample "Fine-tuned" "$tuned" --fast
  sample "Fine-tuned, re-ranked" "$tuned" --unconfirmed
  sample "Rewarded" "$at/aware" --fast
  sample "Rewarded, re-ranked" "$at/aware" --unconfirmed
  into "$at/test.md" fairseq-para score-paraphrases "$at/test/Fine-tuned.txt" \
    --test "$at/test.tsv" --train "$at/train.tsv" --no-judge
  into "$at/sample.json" fairseq-para score-paraphrases "$at"/sample/*.txt \
    --test "$at/sample.tsv" --train "$at/train.tsv" --judge "$small_judge" --json
  cat "$at/test.md"
  python "$here/trade_off.py" "$at/sample.json" "$at/trade-off.svg"
fi
