#!/usr/bin/env bash
# usage: install_packages.sh GROUP...
# Installs what is missing from these groups of packages.txt. Where it cannot, it names the packages.
set -euo pipefail
exec >&2

packages_of() {
  awk -v heading="[$1]" '/^\[/ { inside = $1 == heading } inside && /^[a-z]/ { print $1 }' \
    "$(dirname "$0")/packages.txt"
}

installed_packages() {
  dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' 2>/dev/null |
    sed -n 's/^installed //p'
}

is_debian_12() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release && command -v apt-get >/dev/null
}

mapfile -t missing < <(
  for group; do packages_of "$group"; done | sort -u | grep -vxFf <(installed_packages)
)
if ((${#missing[@]} == 0)); then
  exit 0
fi

if ! is_debian_12; then
  echo "./dev installs packages only on Debian 12. Install your system's equivalents of these:"
  echo "${missing[*]}" | fold -s -w 96 | sed 's/^/  /'
  # With Bazel at hand, the user may have done so already: let the command try.
  command -v bazel >/dev/null
  exit
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Some packages are missing, and so is sudo. As root, run:"
    echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

echo "Installing ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
