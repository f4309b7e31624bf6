#!/usr/bin/env bash
# Trains, resumes and decodes each model and criterion in fp32 and in half precision, compares the
# results with the CPU's, and prints the throughput. Without a GPU it runs the same steps on the CPU.
#
# Usage: scripts/check-gpu.sh [CASE...]                  in the active environment, or else in .venv
#        scripts/check-gpu.sh --download DIR             fills DIR with wheels; needs the network
#        scripts/check-gpu.sh --wheels DIR [CASE...]     installs from DIR alone, and then checks
#
# The check downloads no model and no data. Its files go to a new folder in $TMPDIR, which is kept
# only if a step fails. Set PYTHON to choose the interpreter, the same for --download and --wheels.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/python.sh
source "$here/python.sh"

fail() {
  echo "error: $1" >&2
  exit 2
}

mode=""
if [[ ${1:-} == -* ]]; then
  [[ ($1 == --download && $# == 2) || ($1 == --wheels && $# -ge 2) ]] ||
    fail "usage: $0 [--download DIR | [--wheels DIR] CASE...]"
  mode=$1 wheels=$2
  shift 2
  python=$(suitable_python)
fi
if [[ $mode == --wheels ]] && ! ls "$wheels"/fairseq_para-*.whl >/dev/null 2>&1; then
  fail "$wheels has no wheel of fairseq-para; fill it with $0 --download on a machine with a network"
fi

work=$(mktemp -d "${TMPDIR:-/tmp}/check-gpu.XXXXXX")
trap 'rm -rf "$work/venv"; rmdir "$work" 2>/dev/null || true' EXIT
pip=("$work/venv/bin/python" -m pip --quiet --disable-pip-version-check)
# Later versions of pip refuse the metadata of omegaconf 2.0.6, which fairseq needs.
old_pip='pip<24.1'

if [[ $mode == --download ]]; then
  "$python" -m venv "$work/venv"
  "${pip[@]}" install "$old_pip" wheel
  "${pip[@]}" wheel --wheel-dir "$wheels" --find-links "$wheels" \
    --constraint "$here/../constraints.txt" "$old_pip" "$here/.."
  echo "Now run $0 --wheels $wheels on the machine with the GPU."
  exit
elif [[ $mode == --wheels ]]; then
  echo "Installing from $wheels." >&2
  "$python" -m venv "$work/venv"
  "${pip[@]}" install --no-index --find-links "$wheels" "$old_pip"
  "${pip[@]}" install --no-index --find-links "$wheels" fairseq-para
  PATH=$work/venv/bin:$PATH
elif ! command -v fairseq-para >/dev/null; then
  # shellcheck source=scripts/environment.sh
  source "$here/environment.sh"
fi

HF_HUB_OFFLINE=1 python "$here/check_gpu/check.py" "$work/runs" "$@"
