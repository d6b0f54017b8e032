#!/usr/bin/env bash
# usage: onnx.sh FOLDER, in the root of the workspace.
# Exports other people's models in FOLDER/public/models, and runs them in ONNX Runtime.
set -euo pipefail

python=$(scripts/venv.sh test/exchange/requirements.txt)/python
exec "$python" -B test/exchange/public_models.py bazel-bin/tools/doppio "$1/public/models"
