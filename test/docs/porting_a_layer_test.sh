#!/usr/bin/env bash
# Writes the files of "Port a layer from a fork", runs its commands, and checks what it promises.
set -euo pipefail

page=$PWD/docs/porting_a_layer.md
checks=$PWD/test/docs/ported_layer.py
export PREFIX=$TEST_TMPDIR/prefix PYTHONPATH=$PWD/python/site PYTHONDONTWRITEBYTECODE=1
export PATH=$PREFIX/bin:/usr/bin:/bin
install/install "$PREFIX"
mkdir -p "$TEST_TMPDIR/work/include/caffe/layers"
cd "$TEST_TMPDIR/work"

# A block of bash is a step. Any other has its file's name in its first line.
awk '/^```/ { inside = !inside; file = $0 == "```bash" ? "steps.sh" : ""; next }
  inside && file == "" { file = $2 }
  inside { print >file }' "$page"

# The table at the end: the old spelling of the type, a field in one of Caffe's messages, and a
# block with the name of a built-in one.
cat >>scaled_tanh_layer.cpp <<'END'
namespace caffe { REGISTER_LAYER_CREATOR(SCALED_TANH, Creator_ScaledTanHLayer); }
END
cat >>scaled_tanh.proto <<'END'
extend TransformationParameter { repeated float turns = 10001; }
message MyInterpParameter { optional string method = 1; optional FillerParameter filler = 2; }
extend LayerParameter { optional MyInterpParameter interp_param = 10002; }
END
bash -euo pipefail steps.sh
plugin=--plugin=libscaled_tanh.so

# usage: fails_with TEXT COMMAND...
fails_with() {
  if "${@:2}" 2>log; then
    exit 1
  fi
  grep -F "$1" log
}

echo "Without the plugin, or with a typing error, the field is named."
fails_with 'net.prototxt:13: LayerParameter has no field "scaled_tanh_param"' \
  doppio inspect --model=net.prototxt
sed s/slope:/slop:/ net.prototxt >typo.prototxt
fails_with 'typo.prototxt:13: ScaledTanHParameter has no field "slop". Did you mean "slope"?' \
  doppio inspect --model=typo.prototxt $plugin
sed s/tanh_param/tan_param/ net.prototxt >typo.prototxt
fails_with 'Did you mean "scaled_tanh_param"?' doppio inspect --model=typo.prototxt $plugin
fails_with 'ImportError: DOPPIO_PLUGINS: absent.so' env DOPPIO_PLUGINS=absent.so python3 use.py

echo "A run resumes, and the upgrades keep the options."
doppio train --solver=solver.prototxt --snapshot=run_iter_100.solverstate --set max_iter=110 $plugin
doppio upgrade_net_proto_binary run_iter_110.caffemodel upgraded.caffemodel
cat >old.prototxt <<'END'
input: "x" input_dim: [1, 1, 1, 2]
layers {
  name: "y" type: SCALED_TANH bottom: "x" top: "y" scaled_tanh_param { gain: 3 }
  transform_param { turns: [1, 2] } interp_param { method: "cubic" filler { value: 4 } }
}
END
doppio inspect --model=old.prototxt $plugin
doppio upgrade_net_proto_text old.prototxt upgraded.prototxt $plugin

DOPPIO_PLUGINS=libscaled_tanh.so python3 "$checks"
