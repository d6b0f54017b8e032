#!/usr/bin/env bash
# Trains LeNet on Fashion-MNIST. Arguments go to `doppio train`.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
doppio=${DOPPIO:-doppio}
dataset=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
work=$here/work
caller=$PWD

# convert PREFIX DATABASE
convert() {
  if [[ ! -d $2 ]]; then
    "$doppio" convert_mnist_data "$dataset/$1-images-idx3-ubyte.gz" \
      "$dataset/$1-labels-idx1-ubyte.gz" "$2"
  fi
}

# A path as the caller would type it.
typed() {
  printf '%q' "$(realpath --no-symlinks --relative-base="$caller" "$1")"
}

mkdir -p "$work"
cd "$work"
convert train train_lmdb
convert t10k test_lmdb
"$doppio" extract_images test_lmdb pictures --labels="$here/labels.txt" >/dev/null

"$doppio" train --solver="$here/solver.prototxt" "$@"

for weights in lenet_iter_*.caffemodel; do
  if [[ $weights -nt ${newest:-} ]]; then
    newest=$weights
  fi
done
cat <<END

To classify a picture with the snapshot:

  $(typed "$(command -v "$doppio")") predict --scale=0.00390625 \\
    --model=$(typed "$here/deploy.prototxt") \\
    --weights=$(typed "$newest") \\
    --labels=$(typed "$here/labels.txt") \\
    $(typed pictures/0000_ankle_boot.png)

That folder has more. Your own should be light on black, as these are.
END
