# shellcheck shell=bash

# last_error LOG: why a command failed. A launcher ends with a report of its own, after the cause.
last_error() {
  { grep -E '(error|Error|Exception): +[^ ]' "$1" || grep '[[:alnum:]]' "$1"; } | tail -n 1
}
