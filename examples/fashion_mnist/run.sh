#!/usr/bin/env bash
# Trains LeNet on Fashion-MNIST. Arguments go to `doppio train`.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

convert convert_mnist_data train train_lmdb
convert convert_mnist_data t10k test_lmdb
"$doppio" extract_images test_lmdb images --labels="$here/labels.txt" >/dev/null
train "$@"

cat <<END

To classify an image with the snapshot:

  $(typed "$(command -v "$doppio")") predict \\
    --model=$(typed "$here/deploy.prototxt") \\
    --weights=$(typed "$(newest_weights)") \\
    --labels=$(typed "$here/labels.txt") \\
    $(typed images/0000_ankle_boot.png)

That folder has more. Your own should be light on black, as these are.
END
