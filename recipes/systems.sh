# shellcheck shell=bash
# The systems that the recipes compare, and how they are run.
#
# A system is parts joined by "+", such as both+word2vec:
#   default                                 the paraphrase losses that fit chooses
#   none, gen, detect, both, contrast       fit --aux; `published` alone has none
#   published                               the published backbone, with its authors' settings
#   alpha0.1, beta0.25, rate0.0015          other weights for ParaGen and ParaDetect; a learning rate
#   updates2000                             so many updates
#   wide                                    a larger model with less dropout, for several domains
#   exact                                   no paraphrases up to values
#   unspelled                               no vectors of letter n-grams
#   unshaped, undropped, unswapped          no word shapes, no word dropout, no swapping of values
#   copynet, untagged, unconstrained        copying by tokens; or by spans, less the tagger or the structure
#   encoder                                 fit --encoder $FEATURES
#   word2vec, vectors                       embeddings from the corpus, or from the file $VECTORS
#   gran, bert                              those encoders; $BERT names the model
#   features, tuned                         word features from $FEATURES, frozen or fine-tuned

# shellcheck source=preprocess/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../preprocess/common.sh"

# Sets `command` to the subcommand and its flags, and `flags` to those for fairseq-train.
system_flags() {
  local aux="" part parts features=${FEATURES:-sentence-transformers/all-MiniLM-L6-v2}
  command=(fit) flags=()
  IFS=+ read -ra parts <<<"$1"
  for part in "${parts[@]}"; do
    case $part in
      default) ;;
      none | gen | detect | both | contrast) aux+=+$part ;;
      published) flags+=(--arch para_lstm_published --validate-interval 2) ;;
      wide)
        flags+=(--encoder-hidden-size 128 --decoder-hidden-size 256 --decoder-out-embed-dim 256)
        flags+=(--dropout 0.2 --lr 0.004)
        ;;
      alpha*) flags+=(--para-gen-weight "${part#alpha}") ;;
      beta*) flags+=(--para-detect-weight "${part#beta}") ;;
      rate*) flags+=(--lr "${part#rate}") ;;
      updates*) flags+=(--max-update "${part#updates}") ;;
      exact) flags+=(--paraphrase-matching exact) ;;
      unspelled) flags+=(--spelling-buckets 0) ;;
      unshaped) flags+=(--no-word-shapes) ;;
      undropped) flags+=(--word-dropout 0 --rare-word-dropout 0) ;;
      unswapped) flags+=(--name-swapping 0) ;;
      copynet) flags+=(--copy-attention copynet --word-shapes --name-swapping 0.5) ;;
      untagged) flags+=(--tagging-weight 0) ;;
      unconstrained) flags+=(--unconstrained) ;;
      encoder) command+=(--encoder "$features") ;;
      word2vec) flags+=(--encoder-embed-word2vec) ;;
      vectors) flags+=(--encoder-embed-path "${VECTORS:?set it to a word2vec or GloVe file}") ;;
      gran) flags+=(--encoder-type gran) ;;
      bert)
        flags+=(--encoder-type bert --pretrained-encoder "${BERT:-google/bert_uncased_L-2_H-128_A-2}")
        ;;
      features) flags+=(--pretrained-encoder "$features") ;;
      tuned) flags+=(--pretrained-encoder "$features" --pretrained-lr-scale 0.01) ;;
      *) fail "$1 has the unknown part '$part'; see the top of recipes/systems.sh" ;;
    esac
  done
  [[ $1 == published* && -z $aux ]] && aux=+none
  [[ -z $aux ]] || command+=(--aux "${aux#+}")
}

# fit_one FOLDER SYSTEM FIT_FLAGS... -- FAIRSEQ_TRAIN_FLAGS...: FOLDER holds the three .tsv files.
fit_one() {
  local folder=$1 system=$2 command flags fit_flags=()
  shift 2
  system_flags "$system"
  while [[ $1 != -- ]]; do fit_flags+=("$1") && shift; done
  shift
  echo "fitting $folder/$system" >&2
  fairseq-para "${command[@]}" "${fit_flags[@]}" --train "$folder/train.tsv" --valid "$folder/valid.tsv" \
    --test "$folder/test.tsv" --out "$folder/$system" -- "${flags[@]}" "$@" \
    >"$folder/$system.log" 2>&1 && return
  tail -n 1 "$folder/$system.log" >&2
  exit 255 # Makes xargs start no more runs.
}
export -f fail system_flags fit_one

# compare REPORT FIT_FLAGS... -- FAIRSEQ_TRAIN_FLAGS...
# Fits each of `systems` in each of `folders`, JOBS at once on one thread each. Prints the table.
# shellcheck disable=SC2154
compare() {
  local report=$1 folder system runs=()
  shift
  for system in "${systems[@]}"; do
    (system_flags "$system") || exit 2
    for folder in "${folders[@]}"; do runs+=("$folder/$system"); done
  done
  # shellcheck disable=SC2016
  printf '%s\0' "${runs[@]}" | OMP_NUM_THREADS=1 xargs -0 -I %run% -P "${JOBS:-2}" \
    bash -ec 'fit_one "${1%/*}" "${1##*/}" "${@:2}"' _ %run% "$@" || exit 2
  fairseq-para report "${runs[@]}" --out "$report"
}
