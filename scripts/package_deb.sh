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

# Prints Debian's form of a changelog, which only points to the real one.
changelog() {
  cat <<END
doppio ($version) unstable; urgency=medium

  * See CHANGELOG.md in this folder.

 -- $maintainer  $(date --rfc-email ${SOURCE_DATE_EPOCH:+"--date=@$SOURCE_DATE_EPOCH"})
END
}

# Prints what a package that links a versioned library of this one must depend on.
shared_libraries() {
  objdump --private-headers "$tree"/usr/lib/*.so |
    sed -nE "s/^ *SONAME +(.+)\.so\.([0-9]+)$/\1 \2 doppio (>= $version)/p"
}

# The project has no address. Whoever publishes the package gives theirs, as to Debian's own tools.
maintainer="${DEBFULLNAME:-The Doppio authors} <${DEBEMAIL:-nobody@doppio.invalid}>"
tree=$stage/tree
documents=$tree/usr/share/doc/doppio
umask 022
./dev install "$tree/usr" >/dev/null
mv "$tree"/usr/share/zsh/{site-functions,vendor-completions} # Where Debian's zsh looks.
# They name folders of one architecture, so they belong in its own.
architecture=$tree/usr/lib/$(gcc -print-multiarch)
mkdir "$architecture"
mv "$tree/usr/lib/pkgconfig" "$architecture"
sed -i 's,^prefix=.*,&/..,' "$architecture"/pkgconfig/*.pc
version=$("$tree/usr/bin/doppio" --version | cut -d ' ' -f 2)
mapfile -t libraries < <(find "$tree/usr/lib" -type f -name '*.so*')
strip --strip-unneeded --remove-section=.comment "$tree/usr/bin/doppio" "${libraries[@]}"
chmod 644 "${libraries[@]}"

install -D --mode=644 LICENSE "$documents/copyright"
scripts/notices.sh >"$documents/notices.txt"
install --mode=644 README.md CHANGELOG.md "$documents"
install -D --mode=644 --target-directory="$documents/docs" docs/*.{md,png,svg}
changelog | gzip -9 --no-name >"$documents/changelog.gz"
install -D --mode=644 /dev/stdin "$tree/usr/share/lintian/overrides/doppio" <<'END'
# Debian's default OpenBLAS may be the pthread build, which starts threads of its own.
doppio: custom-library-search-path RUNPATH /usr/lib/*/openblas-openmp *
END

mkdir "$tree/DEBIAN"
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"
shared_libraries >"$tree/DEBIAN/shlibs"
find "$tree/DEBIAN/shlibs" -empty -delete
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
dependencies=$(dependencies_of "$tree/usr/bin/doppio" "$tree/usr/lib/libcaffe.so")
cat >"$tree/DEBIAN/control" <<END
Package: doppio
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Section: science
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: $dependencies, libopenblas0-openmp
Recommends: libboost-dev, libfmt-dev, libgflags-dev, libgoogle-glog-dev, libhdf5-dev, \
libleveldb-dev, liblmdb-dev, libopenblas-openmp-dev, libprotobuf-dev, graphviz, libheif1
Suggests: libboost-thread-dev, libgtest-dev, openmpi-bin
Conflicts: caffe, libcaffe-dev
Description: deep learning framework for Caffe and ONNX models
 The doppio command, which also has the names of Caffe's tools, the C library
 libdoppio, and libcaffe, with their headers. Compiling against libcaffe needs
 the recommended packages.
END
rm -f dist/doppio_*.deb
dpkg-deb --root-owner-group -z "${COMPRESSION:-6}" --build "$tree" dist >/dev/null
echo "Wrote" dist/doppio_*.deb
