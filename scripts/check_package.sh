#!/usr/bin/env bash
# usage: check_package.sh wheel|deb|source PYTHON
# Runs in the root of the workspace. Installs the package in dist/, or the last commit, in a new
# folder, and has it train a short run of the Fashion-MNIST example there.
set -euo pipefail

root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

install_with_pip() {
  "$(cd "$root" && scripts/venv.sh scripts/package_requirements.txt)/pip" --python venv/bin/python \
    install --quiet --no-compile "$1"
}

# usage: train_with_command PROGRAM
train_with_command() {
  mkdir examples
  (cd "$root/examples" && tar -c --exclude=work steps.sh fashion_mnist) | tar -x -C examples
  sed -i -E 's/^(max_iter|test_interval):.*/\1: 200/; s/^test_iter:.*/test_iter: 20/' examples/fashion_mnist/solver.prototxt
  DOPPIO=$scratch/$1 bash examples/fashion_mnist/run.sh >log 2>&1 || {
    cat log >&2
    return 1
  }
  require_accuracy "The command" "$(last_accuracy)"
}

# usage: train_on_two_ranks PROGRAM, after train_with_command
train_on_two_ranks() {
  (cd examples/fashion_mnist/work &&
    mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader -n 2 \
      "$scratch/$1" train --solver=../solver.prototxt --set=snapshot_prefix=ranks) >log 2>&1 || {
    cat log >&2
    return 1
  }
  grep -q '2 ranks' log
  require_accuracy "Under mpirun, the command" "$(last_accuracy)"
}

# The reference kernels are all that call OpenBLAS, of which a wheel has only a part.
test_with_blas() {
  require_accuracy "With OpenBLAS, the command" "$(
    cd examples/fashion_mnist/work
    DOPPIO_PLAN=off "$scratch/$1" test --model=../lenet.prototxt --iterations=3 \
      --weights=ranks_iter_200.caffemodel 2>&1 | sed -n 's/.*accuracy = //p' | tail -n 1
  )"
}

last_accuracy() {
  sed -n 's/.*Test net output .*accuracy = //p' log | tail -n 1
}

train_with_module() {
  cd examples/fashion_mnist/work
  require_accuracy "The module" "$(
    GLOG_minloglevel=1 "$scratch/venv/bin/python" - <<'END'
import caffe

solver = caffe.get_solver("../solver.prototxt")
solver.step(120)
print(sum(float(solver.test_nets[0].forward()["accuracy"]) for _ in range(20)) / 20)
END
  )"
}

fit_with_doppio() {
  require_accuracy "doppio.fit" "$(
    "$scratch/venv/bin/python" - <<'END'
import importlib.resources

import huggingface_hub
import numpy as np

import doppio

assert importlib.resources.files(doppio).joinpath("py.typed").is_file()
assert huggingface_hub.snapshot_download
x = np.random.default_rng(0).normal(size=(600, 4))
y = x.argmax(1)
model = doppio.mlp(x, classes=4)
model.fit(x[100:], y[100:], verbose=False)
model.save("fitted.onnx")
print(doppio.load("fitted.onnx").evaluate(x[:100], y[:100])["accuracy"])
END
  )"
}

require_accuracy() {
  echo "$1 reached an accuracy of ${2:-nothing}."
  awk -v accuracy="$2" 'BEGIN { exit !(accuracy + 0 > 0.7) }'
}

require_small() {
  local bytes
  bytes=$(stat --format=%s "$1")
  echo "The wheel has $bytes bytes."
  ((bytes <= 25000000))
}

# Only what every Linux has may come from the system.
require_own_libraries() {
  local common='(libc|libm|libdl|librt|libpthread|libresolv|libgcc_s|libstdc\+\+|libz)\.so'
  if ldd venv/lib/*/site-packages/caffe/_native*.so | grep '=>' | grep -vE "doppio_dl\.libs|$common"; then
    echo "The wheel does not carry these libraries." >&2
    return 1
  fi
}

case $1 in
  wheel | source)
    "$2" -m venv --without-pip venv
    if [[ $1 == wheel ]]; then
      tag=$("$2" -c 'import sys; print("cp%d%d" % sys.version_info[:2])')
      install_with_pip "$root"/dist/doppio_dl-*-"$tag"-*.whl
      require_small "$root"/dist/doppio_dl-*-"$tag"-*.whl
      require_own_libraries
    else
      install_with_pip "git+file://$root"
    fi
    train_with_command venv/bin/doppio
    train_on_two_ranks venv/bin/doppio
    test_with_blas venv/bin/doppio
    train_with_module
    fit_with_doppio
    ;;
  deb)
    lintian --fail-on error "$root"/dist/doppio_*.deb
    apt-get install --simulate --no-install-recommends "$root"/dist/doppio_*.deb >/dev/null
    dpkg-deb --extract "$root"/dist/doppio_*.deb .
    test -f usr/lib/libcaffe.so -a -f usr/include/caffe/proto/caffe.proto
    prefix=$(PKG_CONFIG_PATH=$(echo usr/lib/*/pkgconfig) pkg-config --variable=prefix caffe)
    test "$prefix" -ef usr
    train_with_command usr/bin/doppio
    train_on_two_ranks usr/bin/doppio
    ;;
esac
