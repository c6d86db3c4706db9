#!/usr/bin/env bash
# ./dev fuzz [--seconds N | --runs N] [TARGET]...: libFuzzer with ASan and UBSan on each parser, by
# default for ten minutes. --runs makes a short pass that is the same every time.
source scripts/common.sh

limit=(-max_total_time=600)
case ${1:-} in
--seconds) limit=("-max_total_time=$2") && shift 2 ;;
--runs) limit=("-runs=$2" -seed=1) && shift 2 ;;
-*) fail "usage: ./dev fuzz [--seconds N | --runs N] [TARGET]..." ;;
esac
all=(blob state onnx tflite wav flac npy csv tranges)
targets=("$@")
(($#)) || targets=("${all[@]}")

need_clang_sanitizers
need pkg-config
need_header criterion/criterion.h:libcriterion-dev
export CC=clang BUILD=$BUILD-fuzz
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
configure "$BUILD" -Dtests=enabled -Db_sanitize=address,undefined -Db_lundef=false \
    "-Dc_args=-fno-sanitize-recover=all -fsanitize=fuzzer-no-link" -Doptimization=1 -Ddebug=true
build test/fuzz/fuzzer

seeds_of() {
    [[ ! -d test/fuzz/corpus/$1 ]] || echo "test/fuzz/corpus/$1"
    case $1 in
    blob) printf '%s\n' test/compatibility/*/ ;;
    tflite) echo test/tflite/models ;;
    esac
}

for target in "${targets[@]}"; do
    [[ " ${all[*]} " == *" $target "* ]] || fail "no target '$target'; there are: ${all[*]}"
    found=$BUILD/fuzz/$target
    [[ ${limit[0]} != -runs=* ]] || rm -rf "$found"
    mkdir -p "$found"
    mapfile -t seeds < <(seeds_of "$target")
    FUZZ_TARGET=$target "$BUILD/test/fuzz/fuzzer" "${limit[@]}" -timeout=60 -max_len=32768 \
        "-artifact_prefix=$found-" "$found" "${seeds[@]}" &>"$found.log" || {
        tail -n 60 "$found.log" >&2
        fail "the $target fuzzer found a fault; once fixed, keep it as test/fuzz/corpus/$target/fault-NAME"
    }
    echo "$target: $(tail -n 1 "$found.log")"
done
