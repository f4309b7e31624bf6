# shellcheck shell=bash
# The systems that requests.sh, topv2.sh and few_rows.sh compare, and how they are run.
#
#   plain      fit with no flag
#   encoder    fit --encoder $ENCODER, by default sentence-transformers/all-MiniLM-L6-v2
# Either may be followed by one of these:
#   +augmented   with --augment $WRITER, by default `default`, whose cache is the file $WORDINGS
#   +unswapped   without the swapping of names, which is otherwise on
# Runs take turns and use every core, so that their times are a user's. With JOBS above 1, that many
# run at once, each on one thread.

# shellcheck source=preprocess/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../preprocess/common.sh"

read -ra systems <<<"${SYSTEMS:-plain encoder}"
for system in "${systems[@]}"; do
  [[ $system =~ ^(plain|encoder)(\+augmented|\+unswapped)?$ ]] ||
    fail "unknown system '$system'; see the top of recipes/parsers.sh"
done

# fit_run FOLDER/seed-N/SYSTEM FAIRSEQ_TRAIN_FLAGS...: FOLDER holds the .tsv files.
fit_run() {
  local run=$1 seed=${1%/*} folder=${1%/*/*} fit_flags=() files=() split
  shift
  if [[ ${run##*/} == encoder* ]]; then
    fit_flags=(--encoder "${ENCODER:-sentence-transformers/all-MiniLM-L6-v2}")
  fi
  if [[ $run == *+augmented ]]; then
    fit_flags+=(--augment "${WRITER:-default}" ${WORDINGS:+--augment-cache "$WORDINGS"})
  fi
  if [[ $run == *+unswapped ]]; then set -- --name-swapping 0 "$@"; fi
  (made_from "$run" "$(names_of "${fit_flags[@]}" "$@")" "$folder"/*.tsv) || exit 255
  [[ -f $run/metrics.json ]] && return
  for split in train valid test; do
    [[ -f $folder/$split.tsv ]] && files+=("--$split" "$folder/$split.tsv")
  done
  echo "fitting $run" >&2
  SECONDS=0
  if ! fairseq-para fit "${files[@]}" "${fit_flags[@]}" --seed "${seed##*-}" --out "$run" -- "$@" \
    >>"$run.log" 2>&1; then
    tail -n 1 "$run.log" >&2
    exit 255 # Makes xargs start no more runs.
  fi
  echo "$run took $SECONDS s, with its test rows" | tee -a "$run.log" >&2
}
export -f fail made_from names_of checksums fit_run

# fit_runs FAIRSEQ_TRAIN_FLAGS...: fits each of `runs` that is not finished.
# shellcheck disable=SC2154
fit_runs() {
  if [[ ${WORDINGS:-} ]]; then
    lock_9 9>"$WORDINGS.lock" || JOBS=1 # Without locks, two jobs could spoil the shared cache.
  fi
  ((${JOBS:-1} == 1)) || export OMP_NUM_THREADS=1
  printf '%s\0' "${runs[@]}" |
    xargs -0 -I %run% -P "${JOBS:-1}" bash -ec 'fit_run "$@"' _ %run% "$@" || exit 2
}
