#!/usr/bin/env bash
# Trains the general English paraphraser into OUT/model. With a TEACHER, that writer then teaches it
# more, which gives OUT/student.
#
# Usage: recipes/paraphraser.sh DATA OUT [FIT_PARAPHRASER_FLAGS...]
#
# DATA holds:
#   nli/taxinli10k.tsv.gz               MultiNLI pairs, from github.com/microsoft/TaxiNLI
#   paraphrase/tatoeba/eng{1,2}.txt     github.com/Helsinki-NLP/OPUS-MT-testsets
#   en-cs/tatoeba/tatoeba.en            the same
#   paraphrase/sugarcrepe-pp.tsv.gz     as for preprocess/paraphrases.sh
#   paraphrase/wiki-entailments.tsv.gz  X<TAB>Y: the Wikipedia entailments of
#                                       github.com/google-research-datasets/Textual-Entailment-New-Protocols
# Finished steps are skipped. Variables, with their defaults:
#   PERCENT=100                 scales the number of pairs, and the default of TAUGHT
#   START=google/flan-t5-small  the generator
#   TEACHER=                    a writer, as for `fairseq-para paraphrase`
#   TEACHER_URL=                the teacher's server
#   TAUGHT=75                   sentences that the teacher rewrites, each in all three relations
#   HELD_OUT=                   a file of sentences that no training pair may hold
set -euo pipefail
preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# >= 2)) || fail "usage: $0 DATA OUT [FIT_PARAPHRASER_FLAGS...]"
data=$1 out=$2 text=$2/text percent=${PERCENT:-100} teacher=${TEACHER:-}
shift 2
# The default oracle would take ten times as long over these thousands of pairs.
fast_oracle=cross-encoder/nli-MiniLM2-L6-H768

general_pairs() {
  python "$preprocess/general_pairs.py" "$data" "$percent" |
    awk -F '\t' 'NR == FNR && FILENAME != "-" { held[$0]; next } !($1 in held || $2 in held)' \
      "${HELD_OUT:-/dev/null}" -
}

made_from "$text/pairs.tsv" "PERCENT=$percent" "$data"/{nli,paraphrase,en-cs/tatoeba} \
  ${HELD_OUT:+"$HELD_OUT"}
into "$text/pairs.tsv" general_pairs
into "$text/verdicts.tsv" fairseq-para verify "$text/pairs.tsv" --oracle "$fast_oracle" --int8 \
  --min-change 0.25
part() { awk -F '\t' -v OFS='\t' "\$4 == \"ok\" && n++ % 150 $1 0 { print \$1, \$2, \$3 }" "$text/verdicts.tsv"; }
into "$text/train.tsv" part '!='
into "$text/valid.tsv" part '=='

# On text of any kind, a small model that is paid to reword changes the meaning.
cautious=(--erap-rewording-weight 0 --erap-diversity-weight 0.25 --erap-adversary-weight 0.5)
own=() for_fairseq=()
for flag; do
  if [[ $flag == -- ]] || ((${#for_fairseq[@]})); then for_fairseq+=("$flag"); else own+=("$flag"); fi
done
fairseq-para fit-paraphraser --train "$text/train.tsv" --valid "$text/valid.tsv" --out "$out/model" \
  --start "${START:-google/flan-t5-small}" --int8 "${own[@]}" -- "${cautious[@]}" "${for_fairseq[@]:1}"

[[ $teacher ]] || exit 0
taught=$out/taught sentences=${TAUGHT:-$(((75 * percent + 99) / 100))}

requests() {
  awk -F '\t' '(n = split($1, words, " ")) >= 6 && n <= 24 && !seen[$1]++ { print $1 "\t" $1 }' \
    "$text/pairs.tsv" | fairseq-para pairs --sample "$sentences" |
    awk -F '\t' '{ print $1 "\tequivalent\n" $1 "\tforward\n" $1 "\treverse" }'
}

made_from "$taught" "TAUGHT=$sentences $(names_of "$teacher")" "$text/pairs.tsv"
into "$taught/requests.tsv" requests
# In parts, so that a stopped run loses minutes. One round of drafts gives most pairs for its time.
split -a 3 -l 75 "$taught/requests.tsv" "$taught/part-"
for part in "$taught"/part-???; do
  into "$part.tsv" fairseq-para paraphrase "$teacher" "$part" --pairs --nbest 4 --samples 4 \
    ${TEACHER_URL:+--url "$TEACHER_URL"}
done
into "$taught/pairs.tsv" cat "$taught"/part-???.tsv
fairseq-para fit-paraphraser --train "$taught/pairs.tsv" --out "$out/student" --start "$out/model" \
  --reward-updates 20 "$@"
