#!/usr/bin/env bash
# Fine-tunes an oracle on every NLI file in a folder, into a model folder for --oracle.
#
# Usage: recipes/oracle.sh DATA OUT [FIT_ORACLE_FLAGS...]
#
# DATA holds any mix of SNLI, MultiNLI, SICK and HANS files as they are published, gzipped or not.
# Those with "dev", "trial" or "evaluation" in their names are scored, those with "test" are left
# alone, and the rest are trained on. SICK.txt gives its own training and trial splits.
set -euo pipefail
# shellcheck source=preprocess/common.sh
source "$(dirname "$0")/../preprocess/common.sh"
(($# >= 2)) || fail "usage: $0 DATA OUT [FIT_ORACLE_FLAGS...]"
data=$1 out=$2 train=() valid=()
shift 2
made_from "$out" "$(names_of "$@")" "$data"
[[ -f $out/config.json ]] && echo "$out is already finished" >&2 && exit

shopt -s nullglob nocasematch
for file in "$data"/*.{txt,tsv,csv,jsonl}{,.gz}; do
  [[ $file == *.txt* && -f ${file/.txt/.jsonl} ]] && continue # The same pairs in another form.
  case ${file##*/} in
    readme* | *test*) ;;
    *dev* | *trial* | *evaluation*) valid+=("$file") ;;
    sick.txt) train+=("$file") valid+=("$file") ;;
    *) train+=("$file") ;;
  esac
done
((${#train[@]})) || fail "$data holds no training file; see the top of $0"
fairseq-para fit-oracle --train "${train[@]}" ${valid[0]+--valid "${valid[@]}"} --out "$out" "$@"
