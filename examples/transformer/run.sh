#!/usr/bin/env bash
# usage: run.sh [TEXT_FILE] [FLAGS OF doppio train]
# Trains a transformer to predict the next character of a text, then lets it write.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"
# shellcheck source=examples/text_steps.sh
source "$here/../text_steps.sh"

make_windows=$(build make_windows)
write_text=$(build write_text)
"$make_windows" "$text" windows.h5
echo windows.h5 >windows.txt
train "$@"
write_sample "$write_text" "$here/transformer.prototxt"
