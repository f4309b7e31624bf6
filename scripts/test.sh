#!/usr/bin/env bash
# Sets up the environment if need be, and runs the tests. Arguments go to pytest.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"
cd "$repository"
# Tests start hundreds of commands. Where Python may not cache bytecode, each would compile anew.
python -m compileall -q fairseq_para
# A file's tests share their fixtures, so each file goes to one worker.
exec pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
