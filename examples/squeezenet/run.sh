#!/usr/bin/env bash
# Builds SqueezeNet in C++ and runs it. Arguments go to the program.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

program=$(build squeezenet)
cd "$caller"
exec "$program" "$@"
