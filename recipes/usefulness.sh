#!/usr/bin/env bash
# Asks a writer for all three relations of sentences of seven genres, and scores its outputs.
#
# Usage: recipes/usefulness.sh DATA OUT WRITER [PARAPHRASE_FLAGS...]
#
# DATA is as for preprocess/genres.py, and WRITER as for `fairseq-para paraphrase`. It prints
# OUT/SPLIT/scores.md, and draws 60 outputs to read into OUT/SPLIT/sample.tsv. A stopped run goes on
# after its last finished line. Variables, with their defaults:
#   SPLIT=valid   30 sentences to choose settings on; spare, 105 more for that; or test, 105 to report on
#   JUDGE=        an NLI model, in place of the default one of score-paraphrases
set -euo pipefail
preprocess=$(dirname "$0")/../preprocess
# shellcheck source=preprocess/common.sh
source "$preprocess/common.sh"
(($# >= 3)) || fail "usage: $0 DATA OUT WRITER [PARAPHRASE_FLAGS...]"
data=$1 out=$2 writer=$3 split=${SPLIT:-valid}
shift 3
[[ $split =~ ^(valid|spare|test)$ ]] || fail "SPLIT is '$split'; choose valid, spare or test"
at=$out/$split sentences=$out/genres/$split.txt relations=(equivalent forward reverse)

requests() {
  awk -v relations="${relations[*]}" \
    '{ for (i = 1; i <= split(relations, each); i++) print $0 "\t" each[i] }' "$sentences"
}

# A large writer takes an hour, so unlike `into` this keeps the whole lines of a stopped run.
answer() {
  local partial=$at/Writer.txt.partial finished
  touch "$partial"
  finished=$(($(wc -l <"$partial")))
  awk -v finished="$finished" 'NR <= finished' "$partial" >"$at/.finished"
  mv "$at/.finished" "$partial"
  tail -n "+$((finished + 1))" "$at/requests.tsv" >"$at/.left"
  if [[ -s $at/.left ]]; then
    fairseq-para paraphrase "$writer" "$at/.left" "$@" >>"$partial"
  fi
  rm "$at/.left"
  mv "$partial" "$at/Writer.txt"
}

# An empty output counts in the scores, but gives nothing to read.
sample() {
  local relation
  for relation in "${relations[@]}"; do
    paste "$at/requests.tsv" "$at/Writer.txt" |
      awk -F '\t' -v OFS='\t' -v asked="$relation" '$2 == asked && $3 != "" { print $1, $3, $2 }' |
      fairseq-para pairs --sample 20 || return
  done
}

python "$preprocess/genres.py" "$data" "$out/genres"
inputs=("$sentences")
if [[ -e $writer ]]; then inputs+=("$writer"); fi
made_from "$at" "$(names_of "$writer" "$@")" "${inputs[@]}"
into "$at/requests.tsv" requests
[[ -f $at/Writer.txt ]] || answer "$@"
into "$at/sample.tsv" sample
made_from "$at/scores.md" "JUDGE=$(names_of "${JUDGE:-}")" "$at/Writer.txt"
into "$at/scores.md" fairseq-para score-paraphrases "$at/Writer.txt" \
  --requests "$at/requests.tsv" ${JUDGE:+--judge "$JUDGE"}
cat "$at/scores.md"
