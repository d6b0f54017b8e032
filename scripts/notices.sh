#!/usr/bin/env bash
# usage: notices.sh [PACKAGE...]
# Prints the copyright files of the Debian packages whose code is compiled into Doppio, and of these.
set -euo pipefail

compiled_in=(libboost-dev libdlpack-dev libhwy-dev libonnx-dev libstb-dev nlohmann-json3-dev
  pybind11-dev rapidjson-dev)
for package in "${compiled_in[@]}" "$@"; do
  printf '\n======== %s ========\n\n' "$package"
  cat "/usr/share/doc/$package/copyright" 2>/dev/null || echo "See Debian's package of this name."
done
