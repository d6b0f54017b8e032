#!/usr/bin/env bash
# usage: programs.sh FOLDER, in the root of the workspace.
# Builds other people's sources in FOLDER/programs, unchanged, against an installation, and runs them.
set -euo pipefail

programs=$1/programs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

./dev install "$work"
read -ra flags < <(PKG_CONFIG_PATH=$work/lib/pkgconfig pkg-config --cflags --libs caffe-test)

# usage: run_tests ARGUMENT...
run_tests() {
  g++ -std=c++14 -w "$@" "${flags[@]}" -o "$work/tests"
  GLOG_logtostderr=1 "$work/tests" --gtest_brief
}

run_tests -x c++ "$programs/embed_layer_test.cpp.txt" -x none

# With USE_CUDA it also names the GPU accessors.
run_tests -DUSE_CAFFE -DUSE_CUDA -Itest/shared "-I$programs" test/shared/blob_wrapper_test.cpp
