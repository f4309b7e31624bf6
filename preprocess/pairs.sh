#!/usr/bin/env bash
# Files of X<TAB>Y<TAB>relation lines -> a data-bin for the task entailment_paraphrase.
#
# Usage: preprocess/pairs.sh TEXT DATA_BIN [FAIRSEQ_PREPROCESS_FLAGS...]
#
# TEXT holds train.tsv, and any of valid.tsv and test.tsv. A sample.tsv beside test.tsv becomes
# the split `test1`.
set -euo pipefail
# shellcheck source=preprocess/common.sh
source "$(dirname "$0")/common.sh"
(($# >= 2)) || fail "usage: $0 TEXT DATA_BIN [FAIRSEQ_PREPROCESS_FLAGS...]"
text=$1 data_bin=$2 partial=$2.partial
shift 2
[[ -f $text/train.tsv ]] || fail "$text has no train.tsv"
inputs=()
for name in train valid test; do [[ ! -f $text/$name.tsv ]] || inputs+=("$text/$name.tsv"); done
made_from "$data_bin" "$(names_of "$@")" "${inputs[@]}"
[[ -d $data_bin ]] && exit

rm -rf "$partial"
mkdir -p "$partial/text"
prefixes=()
for name in train valid test sample; do
  [[ -f $text/$name.tsv && -f $text/${name/sample/test}.tsv ]] || continue
  split=${name/sample/test1} prefix=$partial/text/$name
  fairseq-para pairs "$text/$name.tsv" >"$prefix.tsv"
  cut -f 1 "$prefix.tsv" >"$prefix.src"
  cut -f 2 "$prefix.tsv" >"$prefix.tgt"
  cut -f 3 "$prefix.tsv" >"$partial/$split.relation"
  case $name in
    sample) prefixes+=(--testpref "$partial/text/test,$prefix") ;;
    *) prefixes+=("--${name}pref" "$prefix") ;;
  esac
done
fairseq-preprocess --user-dir fairseq_para --task entailment_paraphrase --joined-dictionary \
  --source-lang src --target-lang tgt "${prefixes[@]}" --destdir "$partial" "$@" >/dev/null
rm -r "$partial/text"
mv "$partial" "$data_bin"
