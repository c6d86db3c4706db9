#!/usr/bin/env bash
# The tests under ASan and UBSan, built by clang with warnings as errors.
source scripts/common.sh

need_clang_sanitizers
export CC=clang BUILD=$BUILD-sanitizers

# Without these, Criterion passes a test that leaks or overflows.
export ASAN_OPTIONS=abort_on_error=1
export UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1

configure "$BUILD" -Dwerror=true -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args=-fno-sanitize-recover=all -Doptimization=1 -Ddebug=true
./dev test --verbose

build test/faults
quietly "$BUILD/test/faults" --filter 'fault/none'
for fault in overflow overrun leak; do
    if "$BUILD/test/faults" --filter "fault/$fault" &>/dev/null; then
        fail "the sanitizers let a deliberate $fault pass"
    fi
done
