#!/usr/bin/env bash
# Many models share each shipped graph, under ThreadSanitizer.
source scripts/common.sh

need_clang_sanitizers
configure "$BUILD"
build graphs/waveformer.chm graphs/asvspoof.chm
graphs=("$BUILD"/graphs/*.chm)

BUILD=$BUILD-threads
CC=clang configure "$BUILD" -Dtests=enabled -Db_sanitize=thread -Db_lundef=false -Doptimization=1
build test/shared_blob
# ThreadSanitizer needs memory where it expects it, which address randomisation may prevent.
fixed_addresses=(setarch -R)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()
TSAN_OPTIONS=halt_on_error=1 show "${fixed_addresses[@]}" "$BUILD/test/shared_blob" "${graphs[@]}"
