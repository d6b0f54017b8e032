#!/usr/bin/env bash
# usage: extract_distance.sh PAGE SCHEMA FOLDER
# Takes the Distance layer out of "Add a layer", twice. As written, it is compiled against the
# schema with the page's entries. To run with that schema would take a second build of the library,
# so the copy that runs reads the same options from inner_product_param.
set -euo pipefail

page=$1
schema=$2
out=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Prints the block of code that starts with this line, under names and a number that stay free when
# a reader adds the layer to the tree.
block() {
  awk -v first="$1" '
    /^```/ { inside = 0 }
    $0 == first { inside = found = 1 }
    inside
    END { exit !found }' "$page" |
    sed 's/Distance/PageDistance/g; s/distance_param/page_distance_param/; s/= 1900;/= 99999;/'
}

layer() {
  block "// layers/linear/distance_layer.hpp" | grep -v '^#pragma once'
  block "// layers/linear/distance_layer.cpp" | grep -v '^#include.*distance_layer'
}

with_known_options() {
  sed 's/PageDistanceParameter/InnerProductParameter/; s/page_distance_param/inner_product_param/'
}

mkdir -p "$scratch/caffe/proto"
block "// proto/caffe.proto, in LayerParameter" >"$scratch/field"
{
  sed "/^message LayerParameter {/r $scratch/field" "$schema"
  block "// proto/caffe.proto"
} >"$scratch/caffe/proto/caffe.proto"
protoc --proto_path="$scratch" --cpp_out="$scratch" caffe/proto/caffe.proto
# It has the include guard of the real header, and so takes its place.
cp "$scratch/caffe/proto/caffe.pb.h" "$out/distance.pb.h"
{
  echo '#include "test/docs/distance.pb.h"'
  layer
} >"$out/distance_as_written.cpp"

{
  layer
  block "// test/layers/distance_cases.cpp"
} | with_known_options >"$out/distance_to_run.cpp"
block "# net.prototxt" | with_known_options >"$out/distance_to_run.prototxt"
