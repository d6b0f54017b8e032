#!/usr/bin/env bash
# Prints the path of timm's ResNet-18 weights, which it downloads if the cache lacks them.
set -euo pipefail

model=timm/resnet18.a1_in1k
checksum=80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612
endpoint=${HF_ENDPOINT:-https://huggingface.co}
url=${endpoint%/}/$model/resolve/main/model.safetensors
weights=${XDG_CACHE_HOME:-$HOME/.cache}/doppio/${model#*/}.safetensors

is_whole() {
  [[ -f $1 && $(sha256sum <"$1") == "$checksum "* ]]
}

give_up() {
  echo "$1 Set HF_ENDPOINT to a mirror, or save the file as $weights." >&2
  exit 1
}

if ! is_whole "$weights"; then
  echo "Fetching $url (45 MiB)" >&2
  mkdir -p "$(dirname "$weights")"
  partial=$(mktemp "$weights.XXXXXX")
  trap 'rm -f "$partial"' EXIT
  curl --fail --location --no-progress-meter --retry 2 --output "$partial" "$url" ||
    give_up "The download failed."
  is_whole "$partial" || give_up "The download does not have the SHA-256 $checksum."
  mv "$partial" "$weights"
fi
echo "$weights"
