#!/usr/bin/env bash
# usage: lint.sh check [TARGET...] | lint.sh format
# Runs in the root of the workspace. A check runs every linter, even after one has failed.
set -euo pipefail

mode=$1
shift
targets=("${@:-//...}")
python_tools=$(scripts/venv.sh scripts/lint_requirements.txt)
failed=()

# Prints the folder of each target: "io" for //io/... and //io:image.
target_folders() {
  printf '%s\n' "${targets[@]}" | sed -E '/^-/d; s,^//,,; s,:.*,,; s,/?\.\.\.$,,; s,^$,.,'
}

# Prints the files in those folders, committed or new, whose paths match a regular expression.
files_matching() {
  local file
  target_folders | xargs git ls-files --cached --others --exclude-standard -- | grep -E "$1" |
    while read -r file; do
      if [[ -f $file ]]; then
        echo "$file"
      fi
    done
}

# usage: on FILES COMMAND...
on() {
  if ! printf '%s' "$1" | xargs --no-run-if-empty --delimiter='\n' "${@:2}"; then
    failed+=("${2##*/}")
  fi
}

if ! git rev-parse --git-dir >/dev/null; then
  echo "The linters take their list of files from Git. Run them in a clone." >&2
  exit 1
fi
cpp=$(files_matching '\.(c|cpp|cu|h|hpp|inc)$' || true)
shell=$(files_matching '\.sh$|^dev$|^\.ci/run$' || true)
python=$(files_matching '\.pyi?$' || true)
python_source=$(grep -v '^test/' <<<"$python" || true)

if [[ $mode == format ]]; then
  on "$cpp" clang-format -i
  on "$python" "$python_tools/ruff" check --quiet --select=I --fix
  on "$python" "$python_tools/ruff" format --quiet
else
  on "$cpp" clang-format --dry-run --Werror
  on "$shell" shellcheck --external-sources
  on "$python" "$python_tools/ruff" check --quiet
  on "$python" "$python_tools/ruff" format --quiet --diff
  on "$python_source" "$python_tools/mypy" --no-error-summary
  bazel build --keep_going --show_result=0 --aspects=//bazel:lint.bzl%clang_tidy \
    --output_groups=clang_tidy -- "${targets[@]}" || failed+=(clang-tidy)
fi

if ((${#failed[@]} > 0)); then
  echo "Failed: ${failed[*]}. (./dev format fixes what is only a matter of layout.)" >&2
  exit 1
fi
echo "All clean."
