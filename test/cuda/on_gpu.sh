#!/usr/bin/env bash
# usage: on_gpu.sh NAME
# Runs that row of suites.txt.
set -euo pipefail

read -r _ program patterns < <(grep "^$1 " test/cuda/suites.txt)
program=${program#//}
# The other tests of a CUDA build run with the GPUs hidden.
unset CUDA_VISIBLE_DEVICES
TEST_ON_GPU=1 exec "${program/://}" --gtest_filter="$patterns"
