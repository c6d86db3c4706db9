#!/usr/bin/env bash
# Times the ops on this machine, and writes lib/compiler/speeds.c again. Any arguments are blobs,
# which take no part in the fit: their estimates are printed beside their times.
cd "$(dirname "$0")/../.." || exit
source scripts/common.sh

configure "$BUILD"
build bench/firmware/probe
python_tools lint scripts/lint-requirements.txt
python3 bench/firmware/speeds.py "$BUILD" "$@"
