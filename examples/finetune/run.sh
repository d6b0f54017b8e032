#!/usr/bin/env bash
# usage: run.sh [FOLDER [PICTURE...]] [--FLAG=VALUE...]
# Fine-tunes ResNet-18 on a folder that has a sub-folder for each class, then classifies the
# pictures. With no folder it writes one from Fashion-MNIST. Flags go to `doppio train`, and SIZE
# and EPOCHS in the environment replace the defaults.
# shellcheck source=examples/steps.sh
source "$(dirname "$(readlink -f "$0")")/../steps.sh"

refuse() {
  echo "$1" >&2
  exit 1
}

flags=()
paths=()
previous=
for argument in "$@"; do
  if [[ $argument == -* || $previous == --set ]]; then
    flags+=("$argument")
  else
    paths+=("$(cd "$caller" && realpath --canonicalize-existing --no-symlinks -- "$argument")")
  fi
  previous=$argument
done

if ((${#paths[@]} == 0)); then
  write_pictures=$(build write_pictures)
  "$write_pictures" "$dataset/train" 1000 fashion
  "$write_pictures" "$dataset/t10k" 4 unseen
  paths=("$PWD/fashion" "$PWD"/unseen/*/*.jpg)
  size=${SIZE:-64}
else
  size=${SIZE:-224}
fi
folder=${paths[0]}
pictures=("${paths[@]:1}")

classes=$(find -L "$folder" -mindepth 1 -maxdepth 1 -type d ! -name '.*' ! -name __MACOSX -printf . |
  wc -c)
((classes >= 2)) || refuse "$(typed "$folder") needs a sub-folder for each of two or more classes."
# A small folder gets more epochs, so that the net sees some 800 pictures in all.
files=$(find -L "$folder" -type f -printf . 2>/dev/null | wc -c || true)
epochs=${EPOCHS:-$((files > 160 ? 5 : 800 / (files > 20 ? files : 20)))}
[[ $size =~ ^[1-9][0-9]*$ ]] || refuse "SIZE is \"$size\", but must be a number of pixels."
[[ $epochs =~ ^[1-9][0-9]*$ ]] || refuse "EPOCHS is \"$epochs\", but must be a whole number."
pretrained=$("$here/fetch.sh")

# Each run has a folder of its own, so that none replaces what another has learnt.
run=$(basename "$folder")-$(date +%Y%m%d-%H%M%S)
mkdir -- "$run"
cd -- "./$run"
ln -s "$folder" pictures
sed -e "s/\b224\b/$size/g" -e 's/name: "fc"/name: "classifier"/' \
  -e "s/num_output: 1000/num_output: $classes/" "$here/resnet18.prototxt" >resnet18.prototxt
sed "s/^max_epochs: .*/max_epochs: $epochs/" "$here/solver.prototxt" >solver.prototxt
ln -s "$pretrained" pretrained.safetensors
cat >>solver.prototxt <<END
snapshot_epochs: $(((epochs + 4) / 5))
snapshot_keep: 2
weights: "pretrained.safetensors"
END
"$doppio" train --solver=solver.prototxt "${flags[@]}"

weights=$(newest_file "*_best.caffemodel" || newest_weights) ||
  refuse "The run left no .caffemodel in $(typed .)."
"$doppio" report . --output=report.html >/dev/null
if ((${#pictures[@]} > 0)); then
  echo
  "$doppio" predict --stage=deploy --model=resnet18.prototxt --weights="$weights" --top_k=3 \
    "${pictures[@]}"
fi

cat <<END

To classify pictures, or folders of them:

  $(typed "$(command -v "$doppio")") predict --stage=deploy \\
    --model=$(typed resnet18.prototxt) \\
    --weights=$(typed "$weights") \\
    $(if ((${#pictures[@]} > 0)); then typed "${pictures[0]}"; else echo PICTURE; fi)

To see how the training went, and its worst mistakes, open $(typed report.html)
END
