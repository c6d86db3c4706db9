#!/usr/bin/env bash
# pip installs the last commit from its git URL, and then the wheel that this made, each in a new
# virtual environment outside the checkout. The C is compiled once, and optimised only a little.
source scripts/common.sh

need_compiler
need git nm:binutils
need python3
python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
need_header "$(python_headers)/Python.h:python3-dev"
root=$PWD
commit=$(git rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root/test/fuzz/corpus/onnx/convolutions.onnx" model.onnx
cp "$root/test/manual/samples.npy" .
unset PYTHONPATH

# install ENVIRONMENT ARGUMENT...
install() {
    python3 -m venv "$1"
    quietly "$1/bin/pip" install --no-compile --cache-dir cache "${@:2}"
}

use() {
    "$1/bin/python" -W error - <<'END'
import chimera, numpy, pathlib

samples = numpy.load("samples.npy")
sample = samples[0]

blob = chimera.compile("model.onnx", calib=samples)
model = chimera.Model(blob)
outputs = model.run(sample)

pathlib.Path("python.chm").write_bytes(blob)
numpy.save("python.npy", outputs["y"][None])
END
    quietly "$1/bin/chimera" compile model.onnx --calib samples.npy -o program.chm
    cmp python.chm program.chm
    quietly "$1/bin/chimera" run program.chm samples.npy -o outputs
    "$1/bin/python" -c 'from numpy import load
assert (load("python.npy") == load("outputs/output_0.npy")[:1]).all()'
    "$1/bin/chimera" run waveformer "$root/graphs/waveformer/examples/hand_close.csv" --json |
        grep '"label": "hand_close"' >/dev/null || fail "the command in $1 does not classify a window"
}

echo "--- from a git URL"
install from-git "git+file://$root@$commit" --config-settings setup-args=-Doptimization=1
use from-git

echo "--- from a wheel"
# pip keeps the wheel of a URL that names a commit.
install from-wheel "$(find cache/wheels -name 'chimera-*-abi3-*.whl')"
use from-wheel
needs=$(from-wheel/bin/python -c 'import importlib.metadata as m; print(*m.requires("chimera"))')
[[ $needs =~ ^numpy[^\ ]*$ ]] || fail "the wheel needs: $needs"
exports=$(nm -D --defined-only -j from-wheel/lib/*/site-packages/chimera/_native.*.so)
[[ $exports == PyInit__native ]] || fail "the module exports: $exports"

echo "--- the tests, and the manual's examples"
from-wheel/bin/python -X dev -B -m unittest discover -s "$root/python/test"
cp "$root/test/streams/motion_cnn.onnx" motion.onnx
from-wheel/bin/python -c 'import numpy
noise = numpy.random.default_rng(0).uniform(-1, 1, (16, 6, 1024))
numpy.save("windows.npy", noise[..., :512])
numpy.save("recording.npy", noise[0] / 2)'
awk '$0 == "```" { on = 0 } on; $0 == "```python" { on = 1 }' "$root/docs/python.md" |
    from-wheel/bin/python -W error - >/dev/null
