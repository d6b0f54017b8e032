# shellcheck shell=bash
# The steps that the examples share. A run.sh sources this, which moves it to its work/ folder.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[1]}")")
doppio=${DOPPIO:-doppio}
dataset=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
caller=$PWD

if [[ " $* " == *" --help "* || " $* " == *" -h "* ]]; then
  sed -n '2,/^# shellcheck/{/^# shellcheck/d;s/^# //p}' "$here/run.sh"
  exit 0
fi

mkdir -p "$here/work"
cd "$here/work"

# usage: convert COMMAND PREFIX DATABASE
# Makes a database from the "train" or the "t10k" files of Fashion-MNIST, unless it is there.
convert() {
  if [[ ! -d $3 ]]; then
    "$doppio" "$1" "$dataset/$2-images-idx3-ubyte.gz" "$dataset/$2-labels-idx1-ubyte.gz" "$3"
  fi
}

# Builds the example's NAME.cpp, and prints the path of the program.
build() {
  local target
  target=$(basename "$here")/$1
  cd "$here/../.." && bazel build --show_result=0 "//examples:$target" >&2 &&
    echo "$PWD/bazel-bin/examples/$target"
}

# Arguments go to `doppio train`.
train() {
  "$doppio" train --solver="$here/solver.prototxt" "$@"
}

# In this folder or below it. Fails if there are none.
newest_weights() {
  find . -name '*.caffemodel' -printf '%T@ %P\n' | sort -n | tail -n 1 | cut -d ' ' -f 2- | grep .
}

# A path as the caller would type it.
typed() {
  printf '%q' "$(realpath --no-symlinks --relative-base="$caller" "$1")"
}
