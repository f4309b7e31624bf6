#!/usr/bin/env bash
# Public paraphrase sets -> OUT/{train,valid}.tsv: weakly labelled, in both directions, balanced.
#
# Usage: preprocess/paraphrases.sh DATA OUT
#
# DATA holds:
#   sick/SICK.txt                                  only to leave out the images that SICK uses
#   paraphrase/captions/train.{1..5}.en.gz         github.com/multi30k/dataset, data/task2
#   paraphrase/tatoeba/eng{1,2}.txt                github.com/Helsinki-NLP/OPUS-MT-testsets
#   paraphrase/paranmt/{reference,paraphrase}.txt  line-aligned pairs of ParaNMT (Wieting, Gimpel)
#   paraphrase/parabank2-slice.tsv                 lines of ParaBank 2 (Hu et al.)
# The oracle labels about 25 pairs a second on a core, so only part of each set is taken. PERCENT
# scales those parts.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=preprocess/common.sh
source "$here/common.sh"
(($# == 2)) || fail "usage: $0 DATA OUT"
sick=$1/sick/SICK.txt sets=$1/paraphrase out=$2 percent=${PERCENT:-100}
[[ -f $sick && -d $sets ]] || fail "$1 lacks sick/SICK.txt or paraphrase/; see the top of $0"

made_from "$out/captions.tsv" "PERCENT=$percent" "$sick" "$sets"
aligned() { paste "$2" "$3" | fairseq-para pairs --sample "$1"; }
into "$out/captions.tsv" python "$here/caption_pairs.py" "$sick" $((120 * percent)) \
  "$sets"/captions/train.?.en.gz
into "$out/tatoeba.tsv" aligned $((20 * percent)) "$sets"/tatoeba/eng{1,2}.txt
into "$out/paranmt.tsv" aligned $((15 * percent)) "$sets"/paranmt/{reference,paraphrase}.txt
into "$out/parabank.tsv" fairseq-para pairs "$sets/parabank2-slice.tsv" --format parabank2 \
  --sample $((3 * percent))

for name in captions tatoeba paranmt parabank; do
  [[ -f $out/$name.labelled ]] || fairseq-para label "$out/$name.tsv" --int8 \
    --oracle cross-encoder/nli-MiniLM2-L6-H768 --out "$out/$name.labelled"
done

# Every 50th pair is held out before it is turned round, so that no mirror image leaks. Past
# 20,000 pairs the default model would be twice as wide, and too slow for a CPU.
part() {
  awk "NR % 50 $1 0" "$out"/{captions,tatoeba,paranmt,parabank}.labelled >"$out/part"
  fairseq-para pairs "$out/part" --both-ways --balance --sample 20000
}
into "$out/train.tsv" part '!='
into "$out/valid.tsv" part '=='
rm -f "$out/part"
