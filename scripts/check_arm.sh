#!/usr/bin/env bash
# usage: check_arm.sh FOLDER [kernels|reference|c]...
# Runs in the root of the workspace. Builds for 64-bit Arm against this system's Arm packages, which
# it unpacks in FOLDER, and runs tests under qemu.
set -euo pipefail

folder=$1
shift
parts=${*:-kernels reference c}
sysroot=$folder/sysroot
libraries=$sysroot/usr/lib/aarch64-linux-gnu
for_arm=(--config=arm "--repo_env=CC=$folder/gcc")

# They are unpacked and not installed, so this needs no root and leaves the system as it is.
unpack_libraries() {
  local state=$folder/apt package link
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State=$state" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state")
  rm -rf "$state" "$sysroot"
  mkdir -p "$state"/{lists,archives}/partial "$sysroot/usr/lib"
  touch "$state/status"
  ln -s usr/lib "$sysroot/lib"
  "${apt[@]}" update || true
  "${apt[@]}" install --download-only --no-install-recommends "$@"
  for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
  done
  find "$sysroot/usr/"{include,lib} -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
  rm -rf "$state"
}

write_compiler() {
  cat >"$folder/gcc" <<END
#!/bin/sh
exec aarch64-linux-gnu-gcc --sysroot="$sysroot" -L"$libraries" -L"$libraries/openblas-openmp" "\$@"
END
  chmod +x "$folder/gcc"
}

# usage: test_on PROCESSOR ARGUMENTS_OF_BAZEL...
test_on() {
  echo "On qemu's $1: ${*:2}"
  bazel test "${for_arm[@]}" --run_under="qemu-aarch64 -L $sysroot -cpu $1" "${@:2}"
}

# It fine-tunes a model on Arm. This machine's own command must get its outputs from the result.
check_c_example() (
  local root=$PWD released=$PWD/test/released/0.1.0 built
  bazel build --show_result=0 //tools:doppio
  bazel build "${for_arm[@]}" --show_result=0 //c:libdoppio.so.1
  built=$(bazel info "${for_arm[@]}" bazel-bin)/c
  mkdir -p "$folder/example"
  cd "$folder/example"
  "$folder/gcc" -std=c99 -I"$root/c" "$root/examples/c/finetune.c" "$built/libdoppio.so.1" \
    -Wl,-rpath,"$built" -Wl,--allow-shlib-undefined -o finetune
  "$DOPPIO" export --model="$released/deploy.prototxt" \
    --weights="$released/adamw_iter_7.caffemodel" --output=model.onnx
  python3 "$root/test/c/arrays.py" write
  qemu-aarch64 -L "$sysroot" -cpu neoverse-n1 ./finetune model.onnx inputs.npy labels.npy \
    tuned.onnx 2>&1 >outputs.txt | tee losses.txt
  "$DOPPIO" predict --model=tuned.onnx --input=data=batch.npy --output=predicted.npy
  python3 "$root/test/c/arrays.py" compare
)

packages=$(scripts/list_packages.sh build test |
  grep -E '^lib|-dev$' | grep -vE 'mpi|onnx|opencv' | xargs)
if [[ $(cat "$sysroot/packages" 2>/dev/null) != "$packages" ]]; then
  # shellcheck disable=SC2086
  unpack_libraries $packages
  echo "$packages" >"$sysroot/packages"
fi
write_compiler

for part in $parts; do
  case $part in
    kernels)
      # With sdot; then the products with no dot product of bytes, and with usdot.
      test_on neoverse-n1 //test/kernels:kernels_test
      test_on cortex-a72 //test/kernels:kernels_test --test_filter='*Byte*:*Int8*'
      test_on max,sve=off //test/kernels:kernels_test --test_filter='*Byte*:*Int8*'
      ;;
    reference)
      test_on neoverse-n1 //test/layers:layers_test //test/solvers:solvers_test \
        --test_filter='*CaffesNumbers*:*ReferenceSolverTest*'
      ;;
    c) check_c_example ;;
    *)
      echo "The parts are kernels, reference and c, not \"$part\"." >&2
      exit 1
      ;;
  esac
done
echo "Arm passed: $parts"
