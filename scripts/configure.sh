#!/usr/bin/env bash
# Writes machine.bazelrc, with the options that depend on this machine.
set -euo pipefail
exec >"$(dirname "$0")/../machine.bazelrc"

# A compiler that Doppio is not tested with may have new warnings, which must not stop a user.
case $("${CC:-gcc}" -dumpversion 2>/dev/null) in
  12 | 14) ;;
  *) echo "build --copt=-Wno-error" ;;
esac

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
