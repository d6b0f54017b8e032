#!/usr/bin/env bash
# usage: venv.sh REQUIREMENTS
# Prints the bin folder of a Python environment that has these requirements, made on first use.
set -euo pipefail

requirements=$1
venv=$HOME/.cache/doppio/venv-$(sha256sum <"$requirements" | cut -c 1-12)

# Checkouts share the environment, so only one at a time may make it.
mkdir -p "$(dirname "$venv")"
exec 9>"$venv.lock"
flock 9

if [[ ! -e $venv/complete ]]; then
  echo "Installing $requirements in $venv"
  /usr/bin/python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement "$requirements"
  touch "$venv/complete"
fi >&2
echo "$venv/bin"
