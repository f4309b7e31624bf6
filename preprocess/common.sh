# shellcheck shell=bash
# Functions that the scripts here and in recipes/ share.

fail() {
  echo "error: $1" >&2
  exit 2
}

command -v fairseq-para >/dev/null || fail "fairseq-para is not on the PATH; activate its environment"

# into FILE COMMAND...: FILE holds the command's whole output, or does not exist. Never repeated.
into() {
  local file=$1
  shift
  [[ -f $file ]] && return
  mkdir -p "$(dirname "$file")"
  "$@" >"$file.partial" || return
  mv "$file.partial" "$file"
}
