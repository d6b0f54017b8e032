#!/usr/bin/env bash
# Writes dist/gpu-bundle: all that a machine with a GPU needs to check the CUDA build, apart from
# glibc and NVIDIA's libraries. Runs in the root of the workspace.
set -euo pipefail

bundle=dist/gpu-bundle
most_mib=60
dataset=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
programs=(tools/doppio test/layers/layers_test test/framework/framework_test
  test/solvers/solvers_test test/cuda/gpu_tests)

targets=()
for program in "${programs[@]}"; do
  targets+=("//${program%/*}:${program##*/}")
done
bazel build --config=cuda "${targets[@]}"

stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
mkdir "$stage"/{bin,lib,fashion-mnist}
for program in "${programs[@]}"; do
  strip -o "$stage/bin/${program##*/}" "bazel-bin/$program"
done
ldd "$stage"/bin/* | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -vE '/lib(c|m|dl|rt|pthread|resolv|cudart|cublas|cublasLt|cudnn|nccl)\.so' |
  xargs cp --dereference --target-directory="$stage/lib"
git ls-files test/reference test/cuda/suites.txt bench examples/fashion_mnist examples/steps.sh |
  xargs cp --parents --target-directory="$stage"
# Unpacked, these take less room in the archive.
for file in "$dataset"/*-ubyte.gz; do
  gunzip --to-stdout "$file" >"$stage/fashion-mnist/$(basename "$file" .gz)"
done

mkdir -p "$bundle"
# The programs have the library in common, so each lies within the compressor's reach of the last.
tar --create --sort=name --directory="$stage" . | xz -6 --lzma2=dict=64MiB >"$bundle/files.tar.xz"
cp scripts/gpu_checks.sh "$bundle/run"

mib=$(du --summarize --block-size=1M "$bundle" | cut -f1)
if ((mib >= most_mib)); then
  echo "$bundle has $mib MiB, and should have less than $most_mib." >&2
  exit 1
fi
echo "Wrote $bundle ($mib MiB). Copy it to a machine with a GPU, and start its \`run\`."
