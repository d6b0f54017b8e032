#!/usr/bin/env bash
# Runs in the root of the workspace, and writes a .deb to dist/.
set -euo pipefail

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

# dpkg-shlibdeps expects a source package around it.
dependencies_of() {
  mkdir -p "$stage/debian"
  touch "$stage/debian/control"
  (cd "$stage" && dpkg-shlibdeps --warnings=0 -O "$@") | sed 's/^shlibs:Depends=//'
}

tree=$stage/tree
umask 022
./dev install "$tree/usr" >/dev/null
mv "$tree"/usr/share/zsh/{site-functions,vendor-completions} # Where Debian's zsh looks.
install -D --mode=644 LICENSE "$tree/usr/share/doc/doppio/copyright"
install --mode=644 docs/*.md docs/*.png "$tree/usr/share/doc/doppio"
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
Recommends: libboost-dev, libgflags-dev, libgoogle-glog-dev, libhdf5-dev, libleveldb-dev,
 liblmdb-dev, libopenblas-openmp-dev, libprotobuf-dev, graphviz, libheif1
Suggests: libboost-thread-dev, libgtest-dev, openmpi-bin
Conflicts: caffe, libcaffe-dev
Description: deep learning framework that trains and runs Caffe's nets
 The doppio command, which also has the names of Caffe's tools, and libcaffe
 with its headers. Compiling against it needs the recommended packages.
END
rm -f dist/doppio_*.deb
dpkg-deb --root-owner-group --build "$tree" dist >/dev/null
echo "Wrote" dist/doppio_*.deb
