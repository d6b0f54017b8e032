#!/usr/bin/env bash
# Trains a small SSD to find Fashion-MNIST items on a canvas. Arguments go to `doppio train`.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

make_scenes=$(build make_scenes)

# usage: annotate PREFIX COUNT NAME
# Makes images and annotations in NAME/, lists them in NAME.txt, and converts them to NAME_lmdb.
annotate() {
  if [[ ! -d $3_lmdb ]]; then
    "$make_scenes" "$dataset/$1" "$here/labelmap.prototxt" "$2" "$3" >"$3.txt"
    "$doppio" convert_annoset --label_map_file="$here/labelmap.prototxt" --gray \
      ./ "$3.txt" "$3_lmdb"
  fi
}

annotate train 10000 train
annotate t10k 1000 test
train "$@"

cat <<END

To find the items in an image, and draw their boxes:

  $(typed "$(command -v "$doppio")") predict --stage=deploy \\
    --model=$(typed "$here/ssd.prototxt") \\
    --weights=$(typed "$(newest_weights)") \\
    --labels=$(typed "$here/labelmap.prototxt") \\
    --output=found.png $(typed test/00000.png)
END
