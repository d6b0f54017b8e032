#!/usr/bin/env bash
# usage: list_packages.sh GROUP...
# Prints the packages in these groups of packages.txt, each once.
set -euo pipefail

for group; do
  awk -v heading="[$group]" '/^\[/ { inside = $1 == heading } inside && /^[a-z]/ { print $1 }' \
    "$(dirname "$0")/packages.txt"
done | sort -u
