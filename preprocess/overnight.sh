#!/usr/bin/env bash
# Overnight's published files -> OUT/DOMAIN/text and OUT/DOMAIN/data-bin.
#
# Usage: preprocess/overnight.sh DATA OUT [DOMAIN...]
#
# It takes every domain that DATA has unless some are named, and prints their names.
# DATA holds the corpus of Wang, Berant and Liang (2015) in either form:
#   DOMAIN.paraphrases.{train,test}.examples   github.com/ysu1989/CrossSemparse, data/overnight
#   DOMAIN_{train,test}.tsv                    github.com/rhythmcao/semantic-parsing-dual
# It has no validation set, so a tenth of each training file is held out.
# TEXT_ONLY=1 leaves out the data-bins.
set -euo pipefail
# shellcheck source=preprocess/common.sh
source "$(dirname "$0")/common.sh"

(($# >= 2)) || fail "usage: $0 DATA OUT [DOMAIN...]"
data=$1 out=$2
shift 2

published_file() {
  local file
  for file in "$data/$1.paraphrases.$2.examples" "$data/$1_$2.tsv"; do
    [[ -f $file ]] && echo "$file" && return
  done
  fail "$data has neither $1.paraphrases.$2.examples nor $1_$2.tsv"
}

if ((!$#)); then
  for domain in basketball blocks calendar housing publications recipes restaurants socialnetwork; do
    (published_file "$domain" train) &>/dev/null && set -- "$@" "$domain"
  done
  (($#)) || fail "$data holds none of Overnight's training files; see the top of $0"
fi

for domain; do
  echo "$domain"
  text=$out/$domain/text data_bin=$out/$domain/data-bin
  train=$(published_file "$domain" train)
  test=$(published_file "$domain" test)
  made_from "$text" "" "$train" "$test"
  [[ -d $data_bin ]] && continue
  fairseq-para prepare "$train" --test "$test" --out "$text" >&2
  [[ ${TEXT_ONLY:-} ]] && continue

  rm -rf "$data_bin.partial"
  fairseq-preprocess --user-dir fairseq_para --task paraphrase_multitask \
    --source-lang src --target-lang tgt \
    --trainpref "$text/train" --validpref "$text/valid" --testpref "$text/test" \
    --destdir "$data_bin.partial" >/dev/null
  mv "$data_bin.partial" "$data_bin"
done
