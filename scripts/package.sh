#!/usr/bin/env bash
# usage: package.sh wheel|deb
# Runs in the root of the workspace, and writes the package to dist/. The wheel is for $PYTHON.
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

# auditwheel copies in each library that not every Linux has, and renames it, so that no other copy
# in the process can stand in for it.
package_wheel() {
  local tools
  tools=$(scripts/venv.sh scripts/package_requirements.txt)
  bazel build //tools:doppio
  write_notices >"$stage/notices.txt"
  DOPPIO_NOTICES=$stage/notices.txt "$tools/pip" --python "$(command -v "${PYTHON:-python3}")" \
    wheel --quiet --no-deps --wheel-dir "$stage" .
  rm -f dist/doppio-*.whl
  PATH=$tools:$PATH auditwheel repair --zip-compression-level "${COMPRESSION:-6}" \
    --wheel-dir dist "$stage"/*.whl 2>"$stage/log" || {
    cat "$stage/log" >&2
    return 1
  }
  echo "Wrote" dist/doppio-*.whl
}

# dpkg-shlibdeps expects a source package around it.
dependencies_of() {
  mkdir -p "$stage/debian"
  touch "$stage/debian/control"
  (cd "$stage" && dpkg-shlibdeps --warnings=0 -O "$@") | sed 's/^shlibs:Depends=//'
}

package_deb() {
  local tree=$stage/tree dependencies
  umask 022
  ./dev install "$tree/usr" >/dev/null
  install -D --mode=644 LICENSE "$tree/usr/share/doc/doppio/copyright"
  install --mode=644 docs/*.md "$tree/usr/share/doc/doppio"
  mkdir "$tree/DEBIAN"
  echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
  dependencies=$(dependencies_of "$tree/usr/bin/doppio" "$tree/usr/lib/libcaffe.so")
  cat >"$tree/DEBIAN/control" <<END
Package: doppio
Version: $("$tree/usr/bin/doppio" --version | cut -d ' ' -f 2)
Architecture: $(dpkg --print-architecture)
Maintainer: The Doppio authors
Section: science
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: $dependencies, libopenblas0-openmp
Recommends: libboost-dev, libgflags-dev, libgoogle-glog-dev, libhdf5-dev, libopenblas-openmp-dev,
 libprotobuf-dev
Suggests: libboost-thread-dev, libgtest-dev
Conflicts: caffe, libcaffe-dev
Description: deep learning framework that trains and runs Caffe's nets
 The doppio command, which also has the names of Caffe's tools, and libcaffe
 with its headers. Compiling against it needs the recommended packages.
END
  rm -f dist/doppio_*.deb
  dpkg-deb --root-owner-group --build "$tree" dist >/dev/null
  echo "Wrote" dist/doppio_*.deb
}

"package_$1"
