#!/usr/bin/env bash
# usage: checks PART LOG_FOLDER
# One part of the bundle that `./dev gpu-bundle` writes, in the folder where gpu_run.sh has unpacked
# it. All that it prints is logged, and the lines that start with ">> " are shown too.
set -euo pipefail

logs=$2
cd "$(dirname "$(readlink -f "$0")")"
export PYTHONUNBUFFERED=1

shown() {
  sed --unbuffered 's/^/>> /'
}

# Writes bin/, whose scripts start the programs with the bundle's libraries. Python must not get
# those. NVIDIA's are where the loader, the toolkit or Python's packages have them. The caller's
# path is read at each start, as compute-sanitizer adds to it.
write_launchers() {
  local wheels program
  wheels=$(python3 -c 'import glob, nvidia
print(":".join(lib for root in nvidia.__path__ for lib in glob.glob(root + "/*/lib")))' \
    2>/dev/null || true)
  mkdir -p bin
  for program in programs/*; do
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%q${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:%q exec %q "$@"\n' \
      "$PWD/lib" "${CUDA_HOME:-/usr/local/cuda}/lib64${wheels:+:$wheels}" "$PWD/$program" \
      >"bin/${program##*/}"
    chmod +x "bin/${program##*/}"
  done
}

# usage: suite NAME [COMMAND...]
# Runs that row of suites.txt under COMMAND. It must pass some tests: with no GPU, all are skipped.
suite() {
  local program patterns folder status=0
  read -r _ program patterns < <(grep "^$1 " test/cuda/suites.txt)
  folder=$(mktemp -d -p "$PWD")
  TEST_ON_GPU=1 TEST_TMPDIR=$folder/ "${@:2}" "bin/${program##*:}" --gtest_filter="$patterns" 2>&1 |
    tee "$folder/output" | sed --unbuffered "s/^/$1: /" || status=1
  grep -qE '^\[  PASSED  \] [1-9]' "$folder/output" || status=1
  # GoogleTest's closing counts, with the first few failures.
  sed -n '/^\[  PASSED  \]/,$p' "$folder/output" | grep -E '^\[  (PASSED|FAILED|SKIPPED \] [0-9])' |
    head -n 6 | sed "s/^/$1: /" >"$folder/counts" || true
  cat "$folder/counts" >>"counts.$$"
  return $status
}

# usage: suites "NAME..." [COMMAND...]
# Runs them side by side, as most of their time is the host's.
suites() {
  local name job jobs=() status=0
  bin/doppio device_query --gpu=0 >/dev/null
  for name in $1; do
    OMP_WAIT_POLICY=passive suite "$name" "${@:2}" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do
    wait "$job" || status=1
  done
  shown <"counts.$$"
  return $status
}

# cuDNN makes plans from card.json on a machine with no GPU: see test/cuda/runtime/h100.json.
check_card() {
  nvidia-smi --query || true
  bin/doppio device_query --gpu=0 | shown
  bin/describe_card >card.json
  cp card.json "$logs"
}

check_reference() {
  suites "device layers nets solvers"
}

# On the bundle's 6,000 images, the CPU reaches 0.88.
check_lenet() {
  local example=$PWD/examples/fashion_mnist doppio=$PWD/bin/doppio data=$PWD/fashion-mnist
  cd "$(mktemp -d -p "$PWD")"
  "$doppio" convert_mnist_data "$data"/train-{images-idx3,labels-idx1}-ubyte train_lmdb
  "$doppio" convert_mnist_data "$data"/t10k-{images-idx3,labels-idx1}-ubyte test_lmdb
  "$doppio" train --solver="$example/solver.prototxt" --gpu=0 --set max_iter=1000 \
    --set test_interval=2000
  "$doppio" test --model="$example/lenet.prototxt" --weights=lenet_iter_1000.caffemodel --gpu=0 \
    --iterations=10 | tee results | shown
  awk '$1 == "accuracy" && $3 >= 0.85 { reached = 1 } END { exit !reached }' results
}

check_layer() {
  local text
  bin/doppio train --solver=test/cuda/users_layer_solver.prototxt --plugin=users_layer.so \
    --gpu=0 2>&1 | tee layer.txt
  for text in "Twice runs its own kernel." "loss = 6" "loss = 3"; do
    grep --quiet --fixed-strings "$text" layer.txt || {
      echo "Expected: $text"
      return 1
    }
  done
}

check_runtime() {
  suites runtime
}

check_sizes() {
  suites sizes
}

check_speed() {
  benchmark --nets resnet50 gpt2 --precisions BF16 --no-target
}

check_graphs() {
  suites "device solvers" env DOPPIO_CUDA_GRAPHS=on
}

# Calls of the API are left out, as one test asks for too much memory on purpose.
check_sanitizer() {
  PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin
  suites "device layers nets solvers" env DOPPIO_CUDA_ARENA=off \
    compute-sanitizer --target-processes all --report-api-errors no --error-exitcode 1
}

check_bench() {
  benchmark
}

check_compile() {
  benchmark --nets resnet50 gpt2 --precisions BF16 --peer compile
}

benchmark() {
  bin/doppio device_query --gpu=0 >/dev/null
  python3 -B bench/gpu.py --doppio=bin/doppio "$@" | shown
}

write_launchers
"check_$1"
