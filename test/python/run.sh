#!/usr/bin/env bash
export PYTHONPATH=$PWD/python/site PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
exec /usr/bin/python3 -m pytest -q -p no:cacheprovider --junitxml="$XML_OUTPUT_FILE" test/python "$@"
