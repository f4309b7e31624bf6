#!/usr/bin/env bash
# Takes one part at a time out of the default parser, and scores it on spare training requests.
#
# Usage: recipes/ablation.sh DATA OUT [FAIRSEQ_TRAIN_FLAGS...]
#
# DATA holds the Snips benchmark, as for preprocess/snips.py. No test row is scored. It prints a table
# and writes OUT/report. Finished steps are skipped. SYSTEMS and JOBS are as in recipes/systems.sh.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=recipes/systems.sh
source "$here/systems.sh"

(($# >= 2)) || fail "usage: $0 DATA OUT [FAIRSEQ_TRAIN_FLAGS...]"
data=$1 out=$2
shift 2
all="default copynet untagged unconstrained unswapped unshaped unspelled undropped gen+contrast"
read -ra systems <<<"${SYSTEMS:-$all}"

python "$here/../preprocess/snips.py" "$data" "$out/requests"
[[ -f $out/requests/spare.tsv ]] || fail "$data has no rows to spare; give the Snips benchmark itself"
fairseq-para prepare "$out/requests/train.tsv" --test "$out/requests/spare.tsv" --out "$out/spare" >&2
folders=("$out/spare")
compare "$out/report" -- "$@"
