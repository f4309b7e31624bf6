# shellcheck shell=bash
# Source this to put the checkout's own environment, .venv, on the PATH. It is made on first use,
# with the tested versions. Set PYTHON to choose the interpreter that it is made from.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

install_environment() {
  local venv=$repository/.venv wanted python
  wanted=$(cd "$repository" && pwd && cat setup.py constraints.txt ./*.pth | cksum)
  [[ -f $venv/installed && $(<"$venv/installed") == "$wanted" ]] && return

  python=${PYTHON:-$(command -v python3.11 || command -v python3.12 || command -v python3.10 || echo python3)}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 10), (3, 11), (3, 12)])'; then
    echo "error: fairseq needs Python 3.10 to 3.12; install one, as with 'uv python install 3.11', and set PYTHON to it" >&2
    exit 2
  fi
  echo "Installing into $venv. Building fairseq takes about two minutes." >&2
  "$python" -m venv --clear "$venv"
  local install=("$venv/bin/python" -m pip install --quiet --constraint "$repository/constraints.txt")
  # Later versions of pip refuse the metadata of omegaconf 2.0.6, which fairseq needs.
  "${install[@]}" 'pip<24.1' wheel >&2
  "${install[@]}" --editable "${repository}[dev]" >&2
  echo "$wanted" >"$venv/installed"
}

install_environment
export PATH=$repository/.venv/bin:$PATH
