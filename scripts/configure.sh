#!/usr/bin/env bash
# Prints the line of a bazelrc that turns CUDA on, if DOPPIO_CUDA is `on`, or if it is unset and the
# machine has both the toolkit and a GPU.
set -euo pipefail

has_toolkit_and_gpu() {
  [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/nvcc || -n $(command -v nvcc) ]] &&
    [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]
}

case ${DOPPIO_CUDA:-$(has_toolkit_and_gpu && echo on || echo off)} in
  on) echo "build --config=cuda" ;;
  off) ;;
  *)
    echo "DOPPIO_CUDA takes on or off, not \"$DOPPIO_CUDA\"." >&2
    exit 1
    ;;
esac
