#!/usr/bin/env bash
# usage: check_cases.sh FOLDER_OR_CASE...
# Installs the command in a new folder, and runs the cases on it and on the checkout's `caffe`
# module. The runner is the script named `run` in the first path's folder, or in one above it.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
mapfile -t cases < <(realpath -- "$@")
folder=${cases[0]}
until [[ -f $folder/run ]]; do
  if [[ $folder == / ]]; then
    echo "There is no script named run in $1, or in a folder above it." >&2
    exit 1
  fi
  folder=$(dirname "$folder")
done

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
cd "$root"
bazel run //install -- "$prefix"
bazel build --show_result=0 //python
python=$(scripts/venv.sh scripts/cases_requirements.txt)/python
DOPPIO=$prefix/bin/doppio PYTHONPATH=$PWD/bazel-bin/python/site "$python" "$folder/run" "${cases[@]}"
