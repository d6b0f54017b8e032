#!/usr/bin/env bash
# usage: run.sh [TEXT_FILE] [FLAGS OF doppio train]
# Trains an LSTM to predict the next character of a text, then lets it write.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

text=/usr/share/common-licenses/GPL-3
if (($# > 0)) && [[ $1 != -* ]]; then
  text=$(cd "$caller" && realpath --no-symlinks "$1")
  shift
fi

make_sequences=$(build make_sequences)
write_text=$(build write_text)
"$make_sequences" "$text" sequences.h5
echo sequences.h5 >sequences.txt
train "$@"

weights=$(newest_weights)
echo
"$write_text" "$here/char_lstm.prototxt" "$weights" ""
cat <<END

For more, from a beginning of your own:

  $(typed "$write_text") \\
    $(typed "$here/char_lstm.prototxt") \\
    $(typed "$weights") "The "
END
