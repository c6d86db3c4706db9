#!/usr/bin/env bash
# Measures the ops on the emulated boards, and writes lib/compiler/firmware/fitted.c again.
# Run ./dev firmware first, which sets up the builds for them.
cd "$(dirname "$0")/../.." || exit
source scripts/common.sh

build bench/firmware/probe
for board in cortex-m4 cortex-m55 rv32imac; do
    BUILD=$BUILD/firmware/$board build test/firmware/run_blob
done
python_tools lint scripts/lint-requirements.txt
python3 bench/firmware/fit.py "$BUILD"
