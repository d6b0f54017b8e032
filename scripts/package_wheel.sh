#!/usr/bin/env bash
# Runs in the root of the workspace, and writes a wheel for $PYTHON to dist/.
set -euo pipefail

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

# Prints the Debian packages of the libraries that a program loads.
packages_loaded_by() {
  # Debian lists some under /usr/lib and some under /lib, so half of these paths are not found.
  ldd "$1" | awk '$3 ~ /^\// { print $3 }' | xargs realpath | sed 'p; s,^/usr,,' |
    { xargs dpkg-query --search 2>/dev/null || true; } | cut -d : -f 1 | sort -u
}

write_notices() {
  local package
  for package in $(packages_loaded_by bazel-bin/tools/doppio); do
    printf '\n======== %s ========\n\n' "$package"
    cat "/usr/share/doc/$package/copyright" 2>/dev/null || echo "See Debian's package of this name."
  done
}

tools=$(scripts/venv.sh scripts/package_requirements.txt)
bazel build //tools:doppio
write_notices >"$stage/notices.txt"
DOPPIO_NOTICES=$stage/notices.txt "$tools/pip" --python "$(command -v "${PYTHON:-python3}")" \
  wheel --quiet --no-deps --wheel-dir "$stage" .

# auditwheel copies in each library that not every Linux has, and renames it, so that no other copy
# in the process can stand in for it.
rm -f dist/doppio-*.whl
PATH=$tools:$PATH auditwheel repair --zip-compression-level "${COMPRESSION:-6}" \
  --wheel-dir dist "$stage"/*.whl 2>"$stage/log" || {
  cat "$stage/log" >&2
  exit 1
}
echo "Wrote" dist/doppio-*.whl
