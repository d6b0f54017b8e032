#!/usr/bin/env bash
# usage: run [tests|graphs|sanitizer|lenet|bench]...
# Checks Doppio on GPU 0: all five parts, unless some are named. `./dev gpu-bundle` ships this.
# It needs CUDA's libraries where the loader, or Python's NVIDIA packages, have them; for bench,
# a python3 with PyTorch.
set -euo pipefail

most_seconds=600 # For each part.
bundle=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
tar --extract --file="$bundle/files.tar.xz" --directory="$work"
cd "$work"

wheels=$(python3 -c 'import glob, nvidia
print(":".join(lib for root in nvidia.__path__ for lib in glob.glob(root + "/*/lib")))' \
  2>/dev/null || true)
libraries=$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/local/cuda/lib64${wheels:+:$wheels}
# The bundle's libraries are for its own programs, and not for Python.
mv bin programs
mkdir bin
for program in programs/*; do
  printf '#!/bin/sh\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$work/$program" \
    >"bin/${program##*/}"
  chmod +x "bin/${program##*/}"
done

# usage: suites [COMMAND...]
# The reference cases, the gradient checks and the rest, each under COMMAND.
suites() {
  local program patterns status=0
  while read -r _ program patterns; do
    TEST_ON_GPU=1 TEST_TMPDIR=$work "$@" "bin/${program##*:}" --gtest_brief=1 \
      --gtest_filter="$patterns" </dev/null || status=1
  done < <(grep -v '^#' test/cuda/suites.txt)
  return $status
}

check_tests() {
  suites
}

check_graphs() {
  suites env DOPPIO_CUDA_GRAPHS=on
}

# Calls of the API are left out, as one test asks for too much memory on purpose.
check_sanitizer() {
  suites env DOPPIO_CUDA_ARENA=off \
    compute-sanitizer --target-processes all --report-api-errors no --error-exitcode 1
}

check_lenet() {
  gzip --fast fashion-mnist/*-ubyte
  DOPPIO=$work/bin/doppio FASHION_MNIST=$work/fashion-mnist \
    bash examples/fashion_mnist/run.sh --gpu=0 2>lenet.log | tee lenet.txt || tail lenet.log
  awk '$1 == "accuracy" && $3 >= 0.9 { reached = 1 } END { exit !reached }' lenet.txt
}

check_bench() {
  python3 -B bench/gpu.py --doppio=bin/doppio
}

bin/doppio device_query --gpu=0
parts=("$@")
(($# > 0)) || parts=(tests graphs sanitizer lenet bench)
results=()
for part in "${parts[@]}"; do
  echo "== $part"
  start=$SECONDS
  "check_$part" && verdict=passed || verdict=FAILED
  ((SECONDS - start <= most_seconds)) || verdict="FAILED (too slow)"
  results+=("$part: $verdict in $((SECONDS - start)) s")
done
printf '%s\n' "${results[@]}"
[[ ${results[*]} != *FAILED* ]]
