#!/usr/bin/env bash
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1
python=$(scripts/venv.sh test/exchange/requirements.txt)/python
exec "$python" -m pytest -q -p no:cacheprovider --junitxml="$XML_OUTPUT_FILE" test/exchange \
  --doppio=tools/doppio "$@"
