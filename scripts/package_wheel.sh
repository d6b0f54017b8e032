#!/usr/bin/env bash
# usage: package_wheel.sh PYTHON
# Runs in the root of the workspace, and writes a wheel for that Python to dist/.
set -euo pipefail

python=$(command -v "$1") || {
  echo "There is no program \"$1\" to build a wheel for." >&2
  exit 1
}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

# Prints the Debian packages of the libraries that a program loads.
packages_loaded_by() {
  # Debian lists some under /usr/lib and some under /lib, so half of these paths are not found.
  ldd "$1" | awk '$3 ~ /^\// { print $3 }' | xargs realpath | sed 'p; s,^/usr,,' |
    { xargs dpkg-query --search 2>/dev/null || true; } | cut -d : -f 1 | sort -u
}

# Debian's copyright files refer to the full texts of common licenses, so those follow them.
write_notices() {
  local notices
  notices=$(packages_loaded_by bazel-bin/tools/doppio | xargs scripts/notices.sh)
  echo "$notices"
  grep -oP '/usr/share/common-licenses/[\w.-]*\w' <<<"$notices" | sort -u |
    xargs realpath --canonicalize-existing --quiet | sort -u | xargs tail --verbose --lines=+1 || true
}

tools=$(scripts/venv.sh scripts/package_requirements.txt)
bazel build //tools:doppio
write_notices >"$stage/notices.txt"
DOPPIO_NOTICES=$stage/notices.txt "$tools/pip" --python "$python" \
  wheel --quiet --no-deps --wheel-dir "$stage" .

# Points the extension at a smaller OpenBLAS than the system's.
"$python" -m zipfile --extract "$stage"/*.whl "$stage/files"
scripts/small_openblas.sh "$stage"/files/caffe/_native*.so "$stage/lib"
"$tools/patchelf" --set-rpath "$stage/lib" "$stage"/files/caffe/_native*.so
"$python" -m zipfile --create "$stage"/*.whl "$stage"/files/*

# auditwheel copies in each library that not every Linux has, and renames it, so that no other copy
# in the process can stand in for it. MPI's library must be the one that came with mpirun.
PATH=$tools:$PATH auditwheel repair --exclude libmpi.so.40 \
  --zip-compression-level "${COMPRESSION:-6}" \
  --wheel-dir "$stage/whole" "$stage"/*.whl 2>"$stage/log" || {
  cat "$stage/log" >&2
  exit 1
}
wheel=$(basename "$stage"/whole/*.whl)
rm -f dist/doppio*-"$(cut -d - -f 3,4 <<<"$wheel")"-*.whl
mv "$stage/whole/$wheel" dist
echo "Wrote dist/$wheel"
