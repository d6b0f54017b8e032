#!/usr/bin/env bash
# Installs Doppio, moves the installation, and builds against it as users do.
set -euo pipefail

sources=$PWD/test/install
built_program=$PWD/tools/doppio
work=$TEST_TMPDIR
prefix=$work/moved

echo "Installing removes an earlier version's headers, and leaves a user's own."
mkdir -p "$work"/first/include/{caffe,doppio}
touch "$work/first/include/doppio/old.hpp"
printf '#pragma once\n\n#include "doppio/old.hpp"\n' >"$work/first/include/caffe/old.hpp"
printf '#pragma once\n\nint Mine();\n' >"$work/first/include/caffe/mine.hpp"
install/install "$work/first"
rm "$work/first/include/caffe/mine.hpp"
[[ -z $(find "$work/first/include" -name old.hpp) ]]
mv "$work/first" "$prefix"
cp -RL "$sources/project" "$work"
cd "$work"

echo "Each shell has its completion."
grep -q -- --solver "$prefix/share/bash-completion/completions/doppio"
grep -q -- --solver "$prefix/share/zsh/site-functions/_doppio"
grep -q -- "-l solver" "$prefix/share/fish/vendor_completions.d/doppio.fish"

echo "include/ holds only names that cannot clash with a user's."
[[ $(cd "$prefix/include" && echo *) == "caffe doppio doppio.h doppio.hpp" ]]

echo "Every one of Caffe's headers is C++11, and needs one include folder."
(cd "$prefix/include" && find caffe -name '*.h*' -printf '#include <%p>\n') >all.cpp
grep -v caffe/test/ all.cpp | g++ -std=c++11 -pedantic-errors -fsyntax-only "-I$prefix/include" -xc++ -
# GoogleTest itself needs C++14.
grep caffe/test/ all.cpp | g++ -std=c++14 -pedantic-errors -fsyntax-only "-I$prefix/include" -xc++ -

echo "A CMake project defines a layer, checks its gradient and trains with it."
cmake -S project -B build "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
cmake --build build
build/test_shared
build/test_static
build/test_library

echo "The command takes that layer as a plugin, under any of its names."
train=(train --solver=project/solver.prototxt)
if "$prefix/bin/caffe" "${train[@]}" 2>log; then
  exit 1
fi
grep 'unknown layer type "Gain"' log
"$prefix/bin/caffe" "${train[@]}" --plugin=build/libgain.so
"$built_program" "${train[@]}" --plugin=build/libgain.so
(cd build && "$built_program" inspect --model=../project/net.prototxt --plugin libgain_unlinked.so)
if "$built_program" "${train[@]}" --plugin=absent.so 2>log; then
  exit 1
fi
grep 'error: --plugin: absent.so' log

echo "A program that only runs nets needs nothing but libcaffe.so and glog."
g++ -std=c++11 "-I$prefix/include" -c "$sources/embedding.cpp"
g++ embedding.o "$prefix/lib/libcaffe.so" -lglog "-Wl,-rpath,$prefix/lib" -o bare
./bare

echo "It reads ONNX too."
"$built_program" export --model=relu.prototxt --output=relu.onnx
./bare relu.onnx

echo "doppio.hpp serves a new program."
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
read -ra tool_flags < <(pkg-config --cflags --libs caffe)
g++ -std=c++17 "$sources/modern.cpp" "${tool_flags[@]}" -o modern
./modern

echo "pkg-config has the flags for both libraries."
read -ra shared_flags < <(pkg-config --libs caffe-test)
read -ra static_flags < <(pkg-config --static --libs caffe | sed 's/-lcaffe /-l:libcaffe.a /')
g++ -std=c++11 "$sources/caffe_tool.cpp" "${tool_flags[@]}" -o tool
./tool --logtostderr 2>&1 | grep -E '^I[0-9]{4} .* Opened 7$'
g++ embedding.o "${shared_flags[@]}" -o shared
g++ embedding.o "${static_flags[@]}" -o static
./shared
rm "$prefix/lib/libcaffe.so"
./static relu.onnx
