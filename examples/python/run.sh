#!/usr/bin/env bash
# Runs the four Python examples, with $PYTHON if that is set, and else with the checkout's module.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

python=("$here/../../dev" python)
if [[ -n ${PYTHON:-} ]]; then
  python=("$PYTHON")
fi
for example in net_spec classify surgery loss_layer; do
  echo "== $example.py"
  GLOG_minloglevel=1 "${python[@]}" "$here/$example.py"
done
echo "The images are in $(typed .)"
