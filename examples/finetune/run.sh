#!/usr/bin/env bash
# usage: run.sh [DATA [IMAGE...]] [--FLAG=VALUE...]
# Runs `doppio finetune` on DATA from ResNet-18, and then `doppio predict` on the images. With no
# DATA it writes a folder of classes from Fashion-MNIST. Flags go to `doppio finetune`.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

flags=(${SIZE:+"--size=$SIZE"} ${EPOCHS:+"--epochs=$EPOCHS"})
paths=()
previous=
for argument in "$@"; do
  if [[ $argument == -* || $previous == --set ]]; then
    flags+=("$argument")
  else
    paths+=("$argument")
  fi
  previous=$argument
done

python=$("$here/../../scripts/venv.sh" "$here/requirements.txt")/python
model=$("$python" -c 'from huggingface_hub import snapshot_download
print(snapshot_download("timm/resnet18.a1_in1k", allow_patterns=["*.json", "*.safetensors"]))')
if ((${#paths[@]} == 0)); then
  "$python" -B "$here/make_classes.py" fashion
  paths=("$PWD/fashion" "$PWD"/fashion/val/*/0000[0-3].jpg)
fi

cd "$caller"
output=$(realpath --relative-base=. "$here/work")/$(basename "${paths[0]}")-$(date +%Y%m%d-%H%M%S)
"$doppio" finetune "${paths[0]}" --from="$model" --output="$output" "${flags[@]}"
if ((${#paths[@]} > 1)); then
  "$doppio" predict --model="$output" --top_k=3 "${paths[@]:1}"
fi
