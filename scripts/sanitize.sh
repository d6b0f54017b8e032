#!/usr/bin/env bash
# usage: sanitize.sh [TARGET...]
# Runs the C++ tests under ASan and UBSan, and then those of threaded code under TSan.
set -euo pipefail

threaded=(//test/base:all //test/data:all //test/framework:all //test/solvers:all)
if (($# > 0)); then
  threaded=("$@")
fi

status=0
/usr/bin/python3 scripts/run_tests.py --config=asan "${@:-//test/...}" || status=1
/usr/bin/python3 scripts/run_tests.py --config=tsan "${threaded[@]}" || status=1
exit $status
