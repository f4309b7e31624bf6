#!/usr/bin/env bash
# Sets up the environment if need be, and runs the tests. Arguments go to pytest:
#   -m quick   the mathematics, the readers and one training, in under a minute
#   -m slow    the longest recipes, which are otherwise left out
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "$0")/environment.sh"
cd "$repository"
# Tests start many commands. Where Python may not cache bytecode, each would compile anew.
unset PYTHONDONTWRITEBYTECODE
# A file's tests share their fixtures, so each file goes to one worker, in conftest.py's order.
exec pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder "$@"
