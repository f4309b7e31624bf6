#!/usr/bin/env bash
# Public captions -> OUT/{train,valid}.tsv: labelled pairs, in both directions, balanced.
#
# Usage: preprocess/paraphrases.sh DATA OUT
#
# DATA holds:
#   sick/SICK.txt                           only to leave out the images that SICK uses
#   nli/snli_1.0_dev.jsonl.gz               SNLI's development set (Bowman et al.)
#   paraphrase/captions/train.{1..5}.en.gz  github.com/multi30k/dataset, data/task2
#   paraphrase/sugarcrepe-pp.tsv.gz         X<TAB>Y: both true captions of github.com/Sri-Harsha/scpp
#   paraphrase/abstract-scenes.tsv.gz       X<TAB>Y: captions of one scene, the most alike first,
#                                           from github.com/vrama91/cider
# PERCENT scales the number of pairs.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=preprocess/common.sh
source "$here/common.sh"
(($# == 2)) || fail "usage: $0 DATA OUT"
sick=$1/sick/SICK.txt sets=$1/paraphrase out=$2 percent=${PERCENT:-100}
[[ -f $sick && -d $sets ]] || fail "$1 lacks sick/SICK.txt or paraphrase/; see the top of $0"

made_from "$out/captions.tsv" "PERCENT=$percent" "$sick" "$sets"
into "$out/captions.tsv" python "$here/caption_pairs.py" "$1" "$percent"
into "$out/known.tsv" awk -F '\t' 'NF == 3' "$out/captions.tsv"
into "$out/open.tsv" awk -F '\t' 'NF == 2' "$out/captions.tsv"
[[ -f $out/labelled.tsv ]] || fairseq-para label "$out/open.tsv" --int8 \
  --oracle cross-encoder/nli-MiniLM2-L6-H768 --out "$out/labelled.tsv"

# Every 200th pair is held out before it is turned round, so that no mirror image leaks.
part() {
  awk "NR % 200 $1 0" "$out"/{known,labelled}.tsv >"$out/part"
  fairseq-para pairs "$out/part" --both-ways --balance
}
into "$out/train.tsv" part '!='
into "$out/valid.tsv" part '=='
rm -f "$out/part"
