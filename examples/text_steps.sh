# shellcheck shell=bash disable=SC2034,SC2154
# What the examples that learn a text share. Source it after steps.sh: it sets `text` to the file
# to learn, and takes that off the arguments.

text=/usr/share/common-licenses/GPL-3
if (($# > 0)) && [[ $1 != -* ]]; then
  text=$(cd "$caller" && realpath --no-symlinks "$1")
  shift
fi

# usage: write_sample PROGRAM MODEL
write_sample() {
  local weights
  weights=$(newest_weights)
  echo
  "$1" "$2" "$weights" ""
  cat <<END

For more, from a beginning of your own:

  $(typed "$1") \\
    $(typed "$2") \\
    $(typed "$weights") "The "
END
}
