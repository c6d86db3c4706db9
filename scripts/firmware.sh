#!/usr/bin/env bash
# ./dev firmware [TARGET]...: builds for each target in ports/cross, runs its programs under QEMU,
# prints what they take, and fails unless they give the host's bits and keep to their budgets.
source scripts/common.sh

# Builds of the runtime for this machine, whose flags must not change a bit either.
declare -A host_options=([host-O0]='-Doptimization=0' [host-fast-math]='-Dc_args=-ffast-math')

targets=("$@")
if (($# == 0)); then
    targets=(cortex-m4 cortex-m55 cortex-m0plus rv32imac rv64gcv armhf aarch64 host-O0
        host-fast-math)
fi
options=(-Dwerror=true)
if [[ -n ${REFERENCE_DATA:-} ]]; then
    REFERENCE_DATA=$(realpath "$REFERENCE_DATA")
    options+=("-Dreference_data=$REFERENCE_DATA")
fi
out=$BUILD/firmware

has_c_library() {
    local compiler=$1-gcc
    [[ $1 != riscv*-elf ]] || compiler+=' --specs=picolibc.specs'
    CC=$compiler has_header stdio.h
}

# need_tools QEMU[:PACKAGE] TRIPLE LIBRARY_PACKAGE
need_tools() {
    need "$1" "$2-gcc:gcc-$2"
    need_by has_c_library "$2:$3"
}

for target in "${targets[@]}"; do
    case $target in
    cortex-m4 | cortex-m55 | cortex-m0plus)
        need_tools qemu-system-arm arm-none-eabi libnewlib-arm-none-eabi
        ;;
    rv32imac)
        need_tools qemu-system-riscv32:qemu-system-misc riscv64-unknown-elf \
            picolibc-riscv64-unknown-elf
        ;;
    rv64gcv)
        need clang-19
        need_tools qemu-riscv64:qemu-user riscv64-linux-gnu libc6-dev-riscv64-cross
        ;;
    armhf) need_tools qemu-arm:qemu-user arm-linux-gnueabihf libc6-dev-armhf-cross ;;
    aarch64) need_tools qemu-aarch64:qemu-user aarch64-linux-gnu libc6-dev-arm64-cross ;;
    host-O0 | host-fast-math) ;;
    *) fail "no target '$target'; see ports/cross" ;;
    esac
done

# expect MODEL INPUT SAMPLES: saves the bytes to bind, and the hash of what this machine gives.
expect() {
    local programs=$BUILD/test/firmware
    "$programs/raw_input" "$programs/$1.chm" "$2" --samples "$3" >"$out/expected/$1.input"
    "$programs/$1" --input "$out/expected/$1.input" >"$out/expected/$1.txt"
}

configure "$BUILD" "${options[@]:1}"
build chimera images
rm -rf "$out/expected"
mkdir -p "$out/expected"
"$BUILD/test/firmware/resample" >"$out/expected/resample.txt"
expect waveformer graphs/waveformer/examples 1
expect waveformer_small graphs/waveformer/examples 1
expect asvspoof graphs/asvspoof/examples 1
if [[ -n ${REFERENCE_DATA:-} ]]; then
    for model in ad kws resnet8 vww; do
        expect $model "$REFERENCE_DATA/zoo/mlperf_${model}_int8/input_0.npy" 6
    done
else
    echo "REFERENCE_DATA is not set, so the MLPerf Tiny models are skipped"
fi

# Each target runs while the next is built.
chimera=$(realpath "$BUILD/chimera")
declare -A runs
for target in "${targets[@]}"; do
    if [[ $target == host-* ]]; then
        configure "$out/$target" "${options[@]}" -Dtests=disabled "${host_options[$target]}"
        BUILD=$out/$target build test/firmware/run_blob
    else
        [[ -f $out/$target/build.ninja ]] && cross=() || cross=(--cross-file "ports/cross/$target.ini")
        configure "$out/$target" "${cross[@]}" "${options[@]}" "-Dnative_chimera=$chimera"
        BUILD=$out/$target build images
        [[ $target != cortex-m4 ]] || BUILD=$out/$target build examples/firmware/gestures
        [[ $target != cortex-m4 || -z ${REFERENCE_DATA:-} ]] ||
            BUILD=$out/$target build examples/keywords/keywords
    fi
    bash test/firmware/check.sh "$target" >"$out/$target.txt" 2>&1 &
    runs[$target]=$!
done

failed=()
for target in "${targets[@]}"; do
    wait "${runs[$target]}" || failed+=("$target")
    echo
    cat "$out/$target.txt"
done
echo
echo "Instructions are counted under emulation. They are not cycles on silicon."
((${#failed[@]} == 0)) || fail "failed on: ${failed[*]}"
