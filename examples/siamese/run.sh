#!/usr/bin/env bash
# Trains a Siamese net on pairs from Fashion-MNIST. Arguments go to `doppio train`.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

distances=$(build distances)
convert convert_mnist_siamese_data train train_pairs
convert convert_mnist_siamese_data t10k test_pairs
train "$@"

echo
"$distances" "$here/siamese.prototxt" "$(newest_weights)"
