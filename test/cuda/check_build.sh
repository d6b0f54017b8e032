#!/usr/bin/env bash
# Checks all of the CUDA build that needs no GPU. Runs in the root of the workspace.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export CUDA_VISIBLE_DEVICES=

/usr/bin/python3 scripts/run_tests.py --config=cuda //test/cuda:runtime_test
bazel run --config=cuda //install -- "$work"

echo "A layer with a kernel of its own builds against the installed library."
read -ra flags < <(PKG_CONFIG_PATH=$work/lib/pkgconfig pkg-config --cflags caffe)
nvcc --shared --compiler-options=-fPIC "${flags[@]}" test/cuda/users_layer.cu \
  -L"$work/lib" -lcaffe -o "$work/users_layer.so"

cat >"$work/solver.prototxt" <<'END'
solver_mode: GPU  base_lr: 0  lr_policy: "fixed"  max_iter: 1  display: 1
net_param {
  layer {
    type: "DummyData"  top: "x"
    dummy_data_param { shape { dim: 1 }  data_filler { value: 3 } }
  }
  layer { type: "Twice"  bottom: "x"  top: "y"  loss_weight: 1 }
}
END
train=("$work/bin/doppio" train --solver="$work/solver.prototxt" --plugin="$work/users_layer.so")

# usage: require_in_log TEXT
require_in_log() {
  grep --quiet --fixed-strings "$1" "$work/log" || {
    cat "$work/log"
    echo "Expected: $1"
    exit 1
  }
}

echo "Without a GPU, solver_mode warns and --gpu fails."
"${train[@]}" >"$work/log" 2>&1
require_in_log "Using the CPU."
require_in_log "loss = 6"
if "${train[@]}" --gpu=0 >"$work/log" 2>&1; then
  echo "--gpu=0 did not fail."
  exit 1
fi
require_in_log "NVIDIA's driver"
echo "The CUDA build passed."
