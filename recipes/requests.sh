#!/usr/bin/env bash
# Trains and compares parsers on 1,000 requests of the Snips benchmark.
#
# Usage: recipes/requests.sh DATA OUT [FAIRSEQ_TRAIN_FLAGS...]
#
# DATA is as for preprocess/snips.py. It prints a table, and writes OUT/report and the models
# OUT/seed-N/SYSTEM. Finished steps are skipped. Variables choose the work, with these defaults:
#   SYSTEMS="plain encoder"  SEEDS="1 2 3"  JOBS=1     recipes/parsers.sh describes the systems
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=recipes/parsers.sh
source "$here/parsers.sh"

(($# >= 2)) || fail "usage: $0 DATA OUT [FAIRSEQ_TRAIN_FLAGS...]"
data=$1 out=$2
shift 2
read -ra seeds <<<"${SEEDS:-1 2 3}"

python "$here/../preprocess/snips.py" "$data" "$out"
runs=()
for seed in "${seeds[@]}"; do
  for system in "${systems[@]}"; do runs+=("$out/seed-$seed/$system"); done
done
fit_runs "$@"
fairseq-para report "${runs[@]}" --out "$out/report"
