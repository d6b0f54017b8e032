#!/usr/bin/env bash
# usage: small_openblas.sh PROGRAM FOLDER
# Writes to FOLDER a libopenblas.so.0 with only the functions that PROGRAM calls. It is linked from
# the objects of the system's, whose LAPACK and Fortran runtime would be two fifths of a wheel.
set -euo pipefail

folder=$2
whole=$(ldd "$1" | awk '$1 == "libopenblas.so.0" { print $3 }')
mapfile -t flags < <(nm --dynamic --undefined-only "$1" | grep -oE '\<cblas_\w+' |
  sed 's/^/-Wl,--require-defined=/')

# Processors that are older than Haswell and Zen share the kernels for SSE3.
if [[ $(uname --machine) == x86_64 ]]; then
  for old in ATOM BARCELONA BOBCAT BULLDOZER CORE2 DUNNINGTON EXCAVATOR NANO NEHALEM OPTERON \
    OPTERON_SSE3 PENRYN PILEDRIVER SANDYBRIDGE STEAMROLLER; do
    flags+=("-Wl,--defsym=gotoblas_$old=gotoblas_PRESCOTT")
  done
fi

mkdir -p "$folder"
gcc -shared -s -o "$folder/libopenblas.so.0" -Wl,-soname,libopenblas.so.0,--no-undefined \
  -Wl,--version-script=<(echo '{ global: cblas_*; local: *; };') \
  "${flags[@]}" "$(dirname "$whole")/libopenblas.a" -fopenmp -lm
