#!/usr/bin/env bash
# Whether augment keeps labels true, and what it does for an NLI classifier and for a parser.
#
# Usage: recipes/augmentation.sh DATA OUT
#
# DATA and OUT are those of recipes/paraphraser.sh, which must have finished. The parser needs the
# files of preprocess/emrqa.py too. It prints a table for each part. Finished steps are skipped.
# Variables, with their defaults:
#   PARTS="labels classifier parser"  SEEDS="1 2 3"
#   CHECKED=200   rows of each corpus whose new labels the judge checks
#   ROWS=600      rows of SICK's training set, and of its test set, that are paraphrased
set -euo pipefail
here=$(dirname "$0") preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# == 2)) || fail "usage: $0 DATA OUT"
data=$1 out=$2 at=$2/augmentation sick=$2/sick parts=${PARTS:-labels classifier parser}
read -ra seeds <<<"${SEEDS:-1 2 3}"
[[ -f $out/model/report.html ]] || fail "$out has no finished model; run recipes/paraphraser.sh"

# augment NAME MODEL ROWS [FLAGS...]. Through the cache, a model paraphrases each sentence once.
augment() {
  into "$at/$1.log" fairseq-para augment "$2" "$at/$3.tsv" --out "$at/$1.tsv" --min-change 0 \
    --cache "$at/${2##*/}.cache" "${@:4}"
}
rows() {
  made_from "$at/$1.tsv" "$(names_of "${@:3}")" "$2"
  into "$at/$1.tsv" python "$here/nli_rows.py" "${@:2}"
}
as_equivalent=(--fast --rules published --relations equivalent)

if [[ $parts == *labels* || $parts == *classifier* ]]; then
  "$preprocess/sick.sh" "$data/sick/SICK.txt" "$sick"
  [[ -f $sick/unaware/report.html ]] || fairseq-para fit-paraphraser --start "$out/model" \
    --train "$sick/train.tsv" --valid "$sick/valid.tsv" --out "$sick/unaware" --reward-updates 0 \
    -- --max-epoch 2 --relation-unaware
fi

if [[ $parts == *labels* ]]; then
  unseen=(--sample "${CHECKED:-200}" --without "$out/text/train.tsv")
  rows SICK "$data/sick/SICK.txt" --split test "${unseen[@]}"
  rows MultiNLI "$data/nli/taxinli10k.tsv.gz" "${unseen[@]}"
  for corpus in SICK MultiNLI; do
    augment "$corpus-default" "$out/model" "$corpus"
    augment "$corpus-unaware" "$sick/unaware" "$corpus" "${as_equivalent[@]}"
  done
  into "$at/labels.md" python "$here/label_agreement.py" "$at"/{SICK,MultiNLI}-{default,unaware}.tsv
  cat "$at/labels.md"
fi

if [[ $parts == *classifier* ]]; then
  [[ -f $sick/aware/report.html ]] || PARTS=sick "$here/paraphraser_scores.sh" "$data" "$out" >&2
  for split in train trial test; do rows "$split" "$data/sick/SICK.txt" --split "$split" --two-class; done
  for split in train test; do rows "some-$split" "$at/$split.tsv" --sample "${ROWS:-600}"; done
  augment unaware-test "$sick/unaware" some-test "${as_equivalent[@]}"
  augment Fine-tuned-U "$sick/unaware" some-train "${as_equivalent[@]}"
  for model in "Fine-tuned-A aware/supervised" "ERAP-A aware"; do
    read -r name folder <<<"$model"
    augment "$name" "$sick/$folder" some-train "${as_equivalent[@]}"
    augment "$name-reverse" "$sick/$folder" some-train --fast --rules published \
      --relations equivalent,reverse
  done
  augment ours "$sick/aware" some-train
  python "$here/augmentation_study.py" "$at" "${seeds[@]}"
fi

if [[ $parts == *parser* ]]; then
  split=$at/parser/realistic-1
  python "$preprocess/emrqa.py" "$data" "$at/parser" realistic-1 >&2
  made_from "$at/one-wording.tsv" "" "$split"/{train,valid,test}.tsv
  into "$at/one-wording.tsv" python "$here/one_wording.py" "$split/train.tsv"
  augment reworded "$out/model" one-wording
  runs=()
  for name in one-wording reworded; do
    for seed in "${seeds[@]}"; do
      run=$split/seed-$seed/$name
      runs+=("$run")
      [[ -f $run/metrics.json ]] || fairseq-para fit --train "$at/$name.tsv" --seed "$seed" \
        --valid "$split/valid.tsv" --test "$split/test.tsv" --out "$run" >&2
    done
  done
  fairseq-para report "${runs[@]}" --out "$at/parser/report"
fi
