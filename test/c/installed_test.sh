#!/usr/bin/env bash
# Checks the installed C library, and builds and runs the C example against it.
set -euo pipefail

root=$PWD
released=$root/test/released/0.1.0
prefix=$TEST_TMPDIR/moved
library=$prefix/lib/libdoppio.so

install/install "$TEST_TMPDIR/first"
mv "$TEST_TMPDIR/first" "$prefix"
cd "$TEST_TMPDIR"

echo "Its SONAME has the header's version."
version=$(sed -n 's/^#define DOPPIO_ABI_VERSION //p' "$prefix/include/doppio.h")
[[ $(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }') == "libdoppio.so.$version" ]]

echo "It exports the header's functions, and nothing else."
diff <(grep -oP '^\w.* \Kdoppio_\w+(?=\()' "$prefix/include/doppio.h" | sort) \
  <(nm --dynamic --defined-only --just-symbols "$library" | sed -n 's/@@DOPPIO_1$//p' | sort)

echo "With all that it loads beyond the C and C++ runtimes, it is at most 15 MiB."
mapfile -t loaded < <(ldd "$library" |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }')
du --apparent-size --block-size=1 --dereference --total "$library" "${loaded[@]}" | tee sizes
(($(tail -n 1 sizes | cut -f 1) <= 15 * 1024 * 1024))
if grep -E '/lib(openblas|hdf5|lmdb|leveldb|zip|png|tiff|turbojpeg)' sizes; then
  exit 1
fi

echo "The example is C99, and is clean under AddressSanitizer."
cp -L "$root/examples/c/finetune.c" "$root/test/c/project/CMakeLists.txt" .
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs doppio)
gcc -std=c99 -pedantic -Wall -Wextra -Werror -fsanitize=address finetune.c "${flags[@]}" -o finetune
"$prefix/bin/doppio" export --model="$released/deploy.prototxt" \
  --weights="$released/adamw_iter_7.caffemodel" --output=model.onnx
/usr/bin/python3 "$root/test/c/arrays.py" write
./finetune model.onnx inputs.npy labels.npy tuned.onnx 2>&1 >outputs.txt | tee losses.txt

echo "It learns, and gives the command's outputs."
"$prefix/bin/doppio" predict --model=tuned.onnx --input=data=batch.npy --output=predicted.npy
/usr/bin/python3 "$root/test/c/arrays.py" compare

echo "It runs in a process that also has libcaffe."
gcc finetune.c "${flags[@]}" -Wl,--no-as-needed -lcaffe -o both
./both model.onnx inputs.npy labels.npy both.onnx 2>/dev/null | cmp - outputs.txt

echo "An error reaches a C program as a message."
if ./finetune absent.onnx inputs.npy labels.npy none.onnx 2>log; then
  exit 1
fi
grep '^error: .*absent.onnx' log

echo "CMake finds the library. The reference kernels give the same outputs without OpenBLAS."
cmake -S . -B build "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
cmake --build build
DOPPIO_PLAN=off build/finetune model.onnx inputs.npy labels.npy plain.onnx >outputs.txt 2>losses.txt
"$prefix/bin/doppio" predict --model=plain.onnx --input=data=batch.npy --output=predicted.npy
/usr/bin/python3 "$root/test/c/arrays.py" compare
