#!/usr/bin/env bash
# usage: install_packages.sh GROUP...
# Installs what is missing from these groups of packages.txt. Where it cannot, it names the packages.
set -euo pipefail
exec >&2

options=(--no-install-recommends --no-remove)

# With the names that they stand in for, as some systems have renamed a package.
installed_packages() {
  dpkg-query --show --showformat='${db:Status-Status} ${Architecture} ${Package},${Provides}\n' \
    2>/dev/null | sed -nE "s/^installed (all|$(dpkg --print-architecture 2>/dev/null)) //p" |
    tr , '\n' | awk 'NF { print $1 }'
}

find_missing() {
  mapfile -t missing < <(
    "$(dirname "$0")/list_packages.sh" "$@" | grep -vxFf <(installed_packages)
  )
}

# Parts the missing packages into those that apt can install, and the others.
sort_missing() {
  offered=("${missing[@]}")
  unknown=()
  if ! apt-get install --simulate "${options[@]}" "${missing[@]}" &>/dev/null; then
    offered=()
    local package
    for package in "${missing[@]}"; do
      if apt-get install --simulate "${options[@]}" "$package" &>/dev/null; then
        offered+=("$package")
      else
        unknown+=("$package")
      fi
    done
  fi
}

# usage: leave_to_user REASON PACKAGE...
leave_to_user() {
  echo "$1 Install your system's equivalents, unless you have:"
  echo "${*:2}" | fold -s -w 96 | sed 's/^/  /'
  # With Debian's Bazel at hand, which WORKSPACE needs, the command may work all the same.
  [[ -d /usr/share/bazel/tools/skylib ]]
  exit
}

has_recent_lists() {
  [[ -n $(find /var/lib/apt/lists -maxdepth 1 -name '*_Packages*' -ctime -7 2>/dev/null) ]]
}

find_missing "$@"
if ((${#missing[@]} == 0)); then
  exit 0
fi
if ! command -v apt-get >/dev/null; then
  leave_to_user "./dev needs apt to install these Debian packages." "${missing[@]}"
fi

# A package that this system lacks must not make every command ask for a password.
if has_recent_lists; then
  sort_missing
  if ((${#offered[@]} == 0)); then
    leave_to_user "apt cannot install these Debian packages here." "${unknown[@]}"
  fi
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
sort_missing
if ((${#offered[@]} > 0)); then
  "${apt[@]}" install --yes "${options[@]}" "${offered[@]}"
fi
if ((${#unknown[@]} > 0)); then
  leave_to_user "apt cannot install these Debian packages here." "${unknown[@]}"
fi
