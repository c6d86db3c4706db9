#!/usr/bin/env bash
# Builds chimera, installs the other runtimes and times them side by side.
source scripts/common.sh

need /usr/bin/time:time
configure "$BUILD"
build peers
python_tools peers bench/peers/requirements.txt
exec python bench/peers/main.py --build "$BUILD" \
    ${REFERENCE_DATA:+--reference-data "$REFERENCE_DATA"} "$@"
