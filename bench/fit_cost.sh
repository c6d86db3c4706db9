#!/usr/bin/env bash
# Fits the cost model again. Prints the line for lib/cost/estimate.c and the tables for
# docs/cost-model.md.
cd "$(dirname "$0")/.." || exit
source scripts/common.sh

configure "$BUILD"
build chimera bench/fit_cost
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The published runs do all of the source's work, so nothing is pruned.
compile() {
    "$BUILD/chimera" compile "graphs/$1.onnx" --ranges "graphs/$1.tranges" --no-prune "${@:2}" \
        >/dev/null
}
compile waveformer/waveformer_int8 -o "$work/waveformer.chm"
compile asvspoof/asvspoof_backend --frontend lfcc -o "$work/asvspoof.chm"
"$BUILD/bench/fit_cost" "$work/waveformer.chm" "$work/asvspoof.chm"
