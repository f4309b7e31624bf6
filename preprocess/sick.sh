#!/usr/bin/env bash
# SICK.txt -> OUT/{train,valid,test}.tsv, recast as X<TAB>Y<TAB>relation, and OUT/sample.tsv.
#
# Usage: preprocess/sick.sh SICK_FILE OUT
#
# SICK_FILE is the full release of Marelli et al. (2014), with entailment_AB and entailment_BA:
# github.com/kkalouli/SICK-processing has a copy. The sample is a fixed 600 of the test pairs;
# SAMPLE sets another size.
set -euo pipefail
# shellcheck source=preprocess/common.sh
source "$(dirname "$0")/common.sh"
(($# == 2)) || fail "usage: $0 SICK_FILE OUT"

made_from "$2/train.tsv" "SAMPLE=${SAMPLE:-600}" "$1"
into "$2/train.tsv" fairseq-para pairs "$1" --sick train
into "$2/valid.tsv" fairseq-para pairs "$1" --sick trial
into "$2/test.tsv" fairseq-para pairs "$1" --sick test
into "$2/sample.tsv" fairseq-para pairs "$2/test.tsv" --sample "${SAMPLE:-600}"
