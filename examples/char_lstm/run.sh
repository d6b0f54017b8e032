#!/usr/bin/env bash
# usage: run.sh [TEXT_FILE] [FLAGS OF doppio train]
# Trains an LSTM to predict the next character of a text, then lets it write.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"
# shellcheck source=examples/text_steps.sh
source "$here/../text_steps.sh"

make_sequences=$(build make_sequences)
write_text=$(build write_text)
"$make_sequences" "$text" sequences.h5
echo sequences.h5 >sequences.txt
train "$@"
write_sample "$write_text" "$here/char_lstm.prototxt"
