#!/usr/bin/env bash
# What `fit --augment` gains where rows or wordings are few.
#
# Usage: recipes/few_rows.sh DATA OUT [FAIRSEQ_TRAIN_FLAGS...]
#
# DATA holds the files of preprocess/snips.py in snips/, and those of preprocess/emrqa.py. It prints
# a table for each set. Finished steps are skipped. Variables choose the work, with these defaults:
#   SETS="requests-70 one-wording"   so many requests; the clinical stand-in, one wording a meaning
#   SYSTEMS="plain plain+augmented encoder encoder+augmented"      as in recipes/parsers.sh
#   SEEDS="1 2 3"  JOBS=1
#   SPLIT=test                       or valid, to choose settings on rows that are no test rows
set -euo pipefail
here=$(dirname "$0") preprocess=$(dirname "$0")/../preprocess
SYSTEMS=${SYSTEMS:-plain plain+augmented encoder encoder+augmented}
# shellcheck source=recipes/parsers.sh
source "$here/parsers.sh"

(($# >= 2)) || fail "usage: $0 DATA OUT [FAIRSEQ_TRAIN_FLAGS...]"
data=$1 out=$2 scored=${SPLIT:-test}
shift 2
[[ $scored == valid || $scored == test ]] || fail "SPLIT is '$scored'; choose valid or test"
read -ra seeds <<<"${SEEDS:-1 2 3}"
read -ra sets <<<"${SETS:-requests-70 one-wording}"
export WORDINGS=$out/wordings.cache

for set in "${sets[@]}"; do
  at=$out/$scored/$set
  if [[ $set =~ ^requests-[0-9]+$ ]]; then
    python "$preprocess/snips.py" "$data/snips" "$out/requests"
    into "$at/train.tsv" head -n "${set#*-}" "$out/requests/train.tsv"
    into "$at/test.tsv" cat "$out/requests/${scored/valid/spare}.tsv"
  elif [[ $set == one-wording ]]; then
    python "$preprocess/emrqa.py" "$data" "$out" realistic-1 >&2
    into "$at/train.tsv" python "$here/one_wording.py" "$out/realistic-1/train.tsv"
    into "$at/valid.tsv" cat "$out/realistic-1/valid.tsv"
    into "$at/test.tsv" cat "$out/realistic-1/$scored.tsv"
  else
    fail "unknown set '$set'; choose one-wording, or requests-N"
  fi
  runs=()
  for seed in "${seeds[@]}"; do
    for system in "${systems[@]}"; do runs+=("$at/seed-$seed/$system"); done
  done
  fit_runs "$@"
  printf '\n%s\n\n' "$set"
  fairseq-para report "${runs[@]}" --out "$at/report"
done
