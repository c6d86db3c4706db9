#!/usr/bin/env bash
# Line coverage of lib/runtime and of ops, from the tests that need no reference data. Kernels that
# this processor cannot run count as uncovered.
source scripts/common.sh

need gcc gcovr
export CC=gcc BUILD=$BUILD-coverage REFERENCE_DATA=
configure "$BUILD" -Db_coverage=true -Doptimization=1
find "$BUILD" -name '*.gcda' -delete
./dev test

for folder in lib/runtime ops; do
    echo "--- $folder"
    gcovr --root . --filter "$folder/" --fail-under-line 90 --print-summary --gcov-ignore-parse-errors \
        --output "$BUILD/coverage-${folder##*/}.txt" "$BUILD/lib/libchimera.a.p"
done
