# shellcheck shell=bash
# Source this to put the checkout's own environment, .venv, on the PATH. It is made on first use,
# with the tested versions. Set PYTHON to choose the interpreter that it is made from.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/python.sh
source "$repository/scripts/python.sh"

install_environment() {
  local venv=$repository/.venv wanted python
  wanted=$(cd "$repository" && pwd && cat setup.py runtime/requirements.txt constraints.txt ./*.pth | cksum)
  [[ -f $venv/installed && $(<"$venv/installed") == "$wanted" ]] && return

  python=$(suitable_python) || exit 2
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
