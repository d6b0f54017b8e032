#!/usr/bin/env bash
# Trains an autoencoder on Fashion-MNIST, and draws its results. Arguments go to `doppio train`.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

draw=$(build draw)
convert convert_mnist_data train train_lmdb
convert convert_mnist_data t10k test_lmdb
train "$@"

"$draw" "$here/autoencoder.prototxt" "$(newest_weights)" reconstructions.png
echo
echo "Test images, each above its reconstruction: $(typed reconstructions.png)"
