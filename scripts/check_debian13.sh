#!/usr/bin/env bash
# usage: check_debian13.sh FOLDER [COMMAND]
# Runs in the root of the workspace. Puts a bare Debian 13 in FOLDER, and runs the README's two
# commands in it, on a clone of the last commit. Another command reuses the system that is there.
set -euo pipefail

system=$1
shift
command=${*:-./dev quickstart && ./dev test}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo --preserve-env "$@"; fi
}

if [[ $# == 0 || ! -x $system/usr/bin/apt-get || -d $system/debootstrap ]]; then
  as_root rm -rf --one-file-system "$system"
  as_root debootstrap --variant=minbase trixie "$system" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}"
fi
as_root tee "$system/etc/dpkg/dpkg.cfg.d/disposable" >/dev/null <<END
force-unsafe-io
END

# It reaches the network as this machine does.
as_root cp --dereference /etc/hosts /etc/resolv.conf "$system/etc"
settings=(HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8)
for name in {http,https,no}_proxy PIP_INDEX_URL; do
  settings+=(${!name:+"$name=${!name}"})
done
if [[ -f ${PIP_CERT:-} ]]; then
  as_root cp --dereference "$PIP_CERT" "$system/etc/pip_certificates.crt"
  settings+=(PIP_CERT=/etc/pip_certificates.crt)
fi

as_root rm -rf "$system/root/doppio"
clone=$(mktemp -d)
git -c advice.detachedHead=false clone --quiet --depth=1 "file://$PWD" "$clone"
as_root cp --recursive "$clone" "$system/root/doppio"
rm -rf "$clone"

# The mounts and the processes, Bazel's server among them, end with the command.
# shellcheck disable=SC2016
as_root unshare --mount --pid --fork --kill-child bash -ec '
  mount --types proc proc "$1/proc"
  mount --rbind /dev "$1/dev"
  mount --rbind /sys "$1/sys"
  chroot "$@"' - "$system" env --ignore-environment --chdir=/root/doppio "${settings[@]}" \
  bash -c "$command"
echo "Debian 13 passed: $command"
