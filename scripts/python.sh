# shellcheck shell=bash

# Prints the interpreter to make an environment from: $PYTHON, or else one that fairseq runs on.
suitable_python() {
  local python
  python=${PYTHON:-$(command -v python3.11 || command -v python3.12 || command -v python3.10 || echo python3)}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 10), (3, 11), (3, 12)])'; then
    echo "error: fairseq needs Python 3.10 to 3.12; install one, as with 'uv python install 3.11', and set PYTHON to it" >&2
    return 2
  fi
  echo "$python"
}
