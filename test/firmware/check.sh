#!/usr/bin/env bash
# check.sh TARGET: runs what ./dev firmware built for one target, and reports every fault.
source scripts/common.sh
source test/firmware/budgets.sh

target=$1
built=$BUILD/firmware/$target
programs=$built/test/firmware
expected=$BUILD/firmware/expected
case $target in
cortex-*) binutils=arm-none-eabi- ;;
rv32imac) binutils=riscv64-unknown-elf- ;;
*) binutils= ;;
esac

faults=0
estimates=
fault() {
    echo "FAILED: $*"
    faults=$((faults + 1))
}

# at_most WHAT VALUE LIMIT: an empty limit means none, but 0 is a failure to measure.
at_most() {
    [[ -z $3 ]] || awk "BEGIN { exit !($2 > 0 && $2 <= $3) }" || fault "$1 is $2; the limit is $3"
}

emulate() {
    timeout 900 ports/emulate.sh "$target" "$@"
}

# value NAME TEXT: the word after NAME on the line that it starts.
value() {
    awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' <<<"$2"
}

ratio() {
    awk "BEGIN { printf \"%.3f\", $1 / $2 }"
}

check_kernels() {
    local output
    output=$(emulate "$programs/kernels" --trials "$1") || fault "the kernel harness"
    echo "$output"
}

check_resampler() {
    local output
    output=$(emulate "$programs/resample") || fault "the resampler"
    [[ $(value hash "$output") == "$(value hash "$(<"$expected/resample.txt")")" ]] ||
        fault "the resampler does not give the host's hash"
    [[ -n $binutils ]] || return 0
    expect_lean "$programs/resample"
    echo "Resampler, instructions for each sample at 16 kHz: $(sed '/^hash/d' <<<"$output" | xargs)"
}

compare_with_cmsis_nn() {
    local i theirs count each ratios=1
    read -ra theirs <<<"${cmsis_nn[$target]}"
    printf '\n%-12s %13s %8s %9s\n' Layer Instructions 'Per MAC' CMSIS-NN
    for i in "${!layers[@]}"; do
        count=$(emulate "$programs/kernels" --trials 0 --count "${layers[i]}" |
            awk -v name="${layers[i]}" '$2 == name { print $5, $9 }')
        each=${count#* }
        printf '%-12s %13s %8s %9s\n' "${layers[i]}" "${count% *}" "$each" "${theirs[i]}"
        at_most "${layers[i]}'s instructions per MAC" "$each" "${theirs[i]}"
        ratios+=" * $each / ${theirs[i]}"
    done
    each=$(awk "BEGIN { printf \"%.3f\", ($ratios) ^ (1 / ${#layers[@]}) }")
    echo "Geometric mean of the ratios: $each"
    at_most "the mean ratio to CMSIS-NN" "$each" $most_mean_ratio
}

# linked_bytes MAP PATTERN: the flash taken by the objects whose names match.
linked_bytes() {
    local size total=0
    while read -r size; do
        total=$((total + size))
    done < <(awk -v objects="$2" '
        /^Linker script and memory map/ { placed = 1 }
        /^[^ ]/ { in_flash = $1 ~ /^\.(text|rodata|data)$/ }
        placed && in_flash && /\.o\)$/ && $NF ~ objects { print $(NF - 1) }' "$1")
    echo $total
}

expect_lean() {
    local float='__aeabi_(c?[fd][a-z0-9]+|u?[il]2[fd])|__[a-z]+[sdt]f[a-z]*[0-9]?'
    local allocator='_?(malloc|calloc|realloc|free|sbrk)(_r)?' found
    found=$("${binutils}nm" --format=just-symbols "$1" | sed -En "/^($float|$allocator)$/p" | xargs)
    [[ -z $found ]] || fault "$1 links $found"
}

# expect_no_own_helpers MAP: libgcc counts as the model's code, so only the library may call it.
expect_no_own_helpers() {
    local found
    found=$(awk '/^Discarded input sections/ { exit }
        /^[^ ]/ { helper = /libgcc\.a/ }
        helper && /^ / && !/lib(chimera|gcc)\.a/ { print $NF }' "$1" | xargs)
    [[ -z $found ]] || fault "the test program's own code links $found"
}

# run MODEL COMMAND...: leaves the output in `result`, and compares the hash with the host's.
run() {
    local wanted
    wanted=$(value hash "$(<"$expected/$1.txt")")
    result=$("${@:2}" --input "$expected/$1.input") || fail "$1 failed: $result"
    [[ $(value hash "$result") == "$wanted" ]] ||
        fault "$1 on $(value backend "$result") does not give the host's hash, $wanted"
}

row() {
    printf '%-16s %-12s %-8s %12s %8s %7s %8s %6s %8s %7s %6s %8s\n' "$@" | sed 's/ *$//'
}

check_hosted_model() {
    run "$@"
    row "$1" "$(value backend "$result")" "$(value hash "$result")"
}

# with_vectors BITS COMMAND...: on RISC-V. What an instruction leaves undefined is overwritten.
with_vectors() {
    QEMU_CPU=rv64,v=true,vext_spec=v1.0,vlen=$1,rvv_ta_all_1s=true,rvv_ma_all_1s=true "${@:2}"
}

# check_linux_model MODEL BACKEND LIMIT [VECTOR_BITS]: leaves the count in `instructions`.
check_linux_model() {
    local result
    run "$1" emulate "$programs/$1"
    instructions=$(value kilo_instructions "$result")000
    row "$1" "$(value backend "$result") ${4:-}" "$(value hash "$result")" "$instructions" \
        "$(ratio "$instructions" "$(figure "$1" executed_macs)")"
    [[ $(value backend "$result") == "$2" ]] || fault "$1 does not run on $2"
    at_most "$1's instructions on $2" "$instructions" "$3"
}

# check_aarch64_model MODEL: each processor adds instructions that must pay.
check_aarch64_model() {
    local instructions
    QEMU_CPU=cortex-a53 check_linux_model "$1" neon ''
    QEMU_CPU=cortex-a76 check_linux_model "$1" neon-dot "$most_dot_share * $instructions"
    QEMU_CPU=$with_i8mm check_linux_model "$1" neon-i8mm \
        "${most_i8mm_share[$1]:-$most_usual_i8mm_share} * $instructions"
}

# figure MODEL KEY: from inspect.
figure() {
    "$BUILD/chimera" inspect "$programs/$1.chm" --json |
        sed -En "s/.*\"$2\": *([0-9]+).*/\1/p" | sed -n 1p
}

# expect_estimate MODEL KEY MEASURED: adds the error to `estimates`.
expect_estimate() {
    local estimate error
    estimate=$(figure "$1" "$2")
    error=$(awk "BEGIN { printf \"%+.1f\", 100 * ($estimate / $3 - 1) }")
    estimates+=$(printf ' %11s%%' "$error")
    awk "BEGIN { exit ($error) ^ 2 > $most_estimate_error ^ 2 }" ||
        fault "$1's $2 is $estimate, but $3 was measured; run bench/firmware/fit.sh"
}

# check_estimates MODEL INSTRUCTIONS CODE RAM
check_estimates() {
    estimates+=$(printf '\n%-16s' "$1")
    expect_estimate "$1" estimated_instructions "$2"
    expect_estimate "$1" code_bytes "$3"
    expect_estimate "$1" ram_bytes "$4"
    at_most "$1's RAM with its stack" "$4" "$(figure "$1" ram_bytes)"
    [[ $(figure "$1" unestimated_nodes) == 0 ]] || fault "$1 has nodes with no estimate"
}

check_bare_metal_model() {
    local model=$1 result slice=-
    expect_lean "$programs/$model"
    # Thumb-1 needs a helper for any division or long product, as the runtime does there too.
    [[ $target == cortex-m0plus ]] || expect_no_own_helpers "$programs/$model.map"
    local stack=0 bytes
    if [[ -v cmsis_nn[$target] ]]; then
        run "$model" emulate "$programs/$model" --slices
        slice=$(value longest_slice "$result")
        stack=$(value run_stack "$result")
    fi
    run "$model" emulate "$programs/$model"
    for bytes in "$(value load_stack "$result")" "$(value run_stack "$result")"; do
        stack=$((bytes > stack ? bytes : stack))
    done

    local instructions arena memory code per_mac per_source_mac
    instructions=$(value kilo_instructions "$result")000
    arena=$(value arena "$result")
    memory=$((arena + $(value bound "$result")))
    code=$(linked_bytes "$programs/$model.map" 'libchimera\\.a|libgcc\\.a|mem(cpy|set|move)')
    per_mac=$(ratio "$instructions" "$(figure "$model" executed_macs)")
    per_source_mac=$(ratio "$instructions" "$(figure "$model" macs)")
    row "$model" "$(value backend "$result")" "$(value hash "$result")" "$instructions" "$per_mac" \
        "$per_source_mac" "$(wc -c <"$programs/$model.chm")" "$code" $memory "$arena" "$stack" "$slice"

    # The generic tuning's estimates are for RV32IMAC.
    [[ $target == cortex-m0plus ]] || check_estimates "$model" "$instructions" "$code" $((memory + stack))
    at_most "$model's arena, inputs and outputs" $memory "${most_memory[$model]:-}"
    at_most "$model's arena" "$arena" "${most_arena[$model]:-}"
    at_most "$model's blob" "$(wc -c <"$programs/$model.chm")" "${most_blob[$model]:-}"
    at_most "$model's stack" "$stack" $most_stack
    at_most "$model's instructions per MAC" "$per_mac" "${most_scalar_per_mac[$target/$model]:-}"
    if [[ -v cmsis_nn[$target] ]]; then
        at_most "$model's longest slice" "$slice" $most_slice_instructions
    fi
    [[ $target != cortex-m55 ]] ||
        at_most "$model's instructions per MAC" "$per_mac" "${most_m55_per_mac[$model]:-}"
    if [[ $target == cortex-m4 ]]; then
        at_most "$model's instructions per MAC" "$per_mac" "${most_per_mac[$model]:-}"
        at_most "$model's instructions" "$instructions" "${most_instructions[$model]:-}"
        at_most "$model's code" "$code" "${most_code[$model]:-}"
    fi
}

check_runtime_code() {
    local bytes
    bytes=$(linked_bytes "$programs/waveformer.map" 'libchimera\\.a\\((runtime_|.*ops_core_(op|backend)\\.c)')
    printf '\nLoader, verifier and dispatcher: %s bytes\n' "$bytes"
    at_most "the runtime's code" "$bytes" $most_runtime_code
}

# check_strips MODEL: its blob for a smaller arena, against the plain one. The input is noise for a
# model that has no samples.
check_strips() {
    local plain=$programs/$1.chm strips=$programs/$1-strips.chm input=() host before after
    [[ ! -f $expected/$1.input ]] || input=(--input "$expected/$1.input")
    host=$("$BUILD/test/firmware/run_blob" "$plain" "${input[@]}")
    before=$(emulate "$programs/run_blob" "$plain" "${input[@]}") || fail "$1 failed: $before"
    after=$(emulate "$programs/run_blob" "$strips" "${input[@]}") || fail "$1 failed: $after"
    [[ $(value hash "$before") == "$(value hash "$host")" ]] ||
        fault "$1 does not give the host's hash"
    [[ $(value hash "$after") == "$(value hash "$host")" ]] ||
        fault "$1 in strips does not give the host's hash"

    local time macs size
    time=$(ratio "$(value kilo_instructions "$after")" "$(value kilo_instructions "$before")")
    macs=$(ratio "$(figure "$1-strips" executed_macs)" "$(figure "$1" executed_macs)")
    size=$(ratio "$(wc -c <"$strips")" "$(wc -c <"$plain")")
    echo "$1 in strips: an arena of $(value arena "$after") for $(value arena "$before")," \
        "$time of the instructions, $macs of the MACs, $size of the blob"
    at_most "$1's share of instructions in strips" "$time" $most_strip_work
    at_most "$1's share of MACs in strips" "$macs" $most_strip_work
    at_most "$1's share of the blob in strips" "$size" $most_strip_blob
}

# check_chunks MODEL: its chunked blob against this machine's bits, and against the plain one's work.
check_chunks() {
    local blob=$programs/$1-chunks.chm signal=$programs/$1-chunks.input result whole macs time
    local bytes=$(($(figure "$1-chunks" bytes) * ($(figure "$1-chunks" warm_up_runs) + 2)))
    cat "$expected/asvspoof.input"{,} >"$signal"
    truncate --size=$bytes "$signal"
    whole=$(emulate "$programs/run_blob" "$programs/$1-window.chm")
    result=$(emulate "$programs/run_blob" "$blob" --input "$signal")
    [[ $(value hash "$result") == "$(value hash "$("$BUILD/test/firmware/run_blob" "$blob" --input "$signal")")" ]] ||
        fault "$1 in chunks does not give the host's hash"
    macs=$(ratio "$(figure "$1-chunks" executed_macs)" "$(figure "$1-window" executed_macs)")
    time=$(ratio "$(value kilo_instructions "$result")" "$(value kilo_instructions "$whole")")
    bytes=$(($(value arena "$result") + $(value bound "$result") + $(value run_stack "$result")))
    echo "$1 in chunks: $macs of the MACs, $time of the instructions ($(value kilo_instructions "$result")000), $bytes bytes of RAM"
    at_most "$1's share of instructions in chunks" "$time" "$most_chunk_overhead * $macs"
    at_most "$1's RAM in chunks" $bytes "${most_chunk_ram[$1]:-}"
}

# Its watchdog faults after two million instructions without a call of the hook.
check_example() {
    local gestures example=$built/examples/firmware/gestures
    local held='hand_relax hand_close wrist_flexion wrist_extension ulnar_deviation radial_deviation'
    expect_lean "$example"
    local text data bss
    read -r text data bss _ < <("${binutils}size" "$example" | sed -n 2p)
    echo "examples/firmware: $((text + data)) bytes of flash, $((data + bss)) of RAM"
    at_most "the example's flash" $((text + data)) $most_example_flash
    at_most "the example's RAM" $((data + bss)) $most_example_ram
    gestures=$(emulate "$example" | xargs) || fault "examples/firmware"
    echo "examples/firmware: $gestures"
    [[ $gestures == "$held" ]] || fault "the gestures held were: $held"
}

check_keywords() {
    local words example=$built/examples/keywords/keywords
    if [[ -z ${REFERENCE_DATA:-} ]]; then
        echo "REFERENCE_DATA is not set, so examples/keywords is skipped"
        return
    fi
    expect_lean "$example"
    words=$(emulate "$example" "$REFERENCE_DATA"/keywords/clips/{silence,yes,noise,no}.wav |
        cut -d' ' -f1 | xargs) || fault "examples/keywords"
    echo "examples/keywords: $words"
    [[ $words == 'yes no' ]] || fault "the words spoken were: yes no"
}

models=()
for input in "$expected"/*.input; do
    models+=("$(basename "$input" .input)")
done

echo "== $target"
case $target in
host-*)
    for model in "${models[@]}"; do
        host=("$programs/run_blob" "$BUILD/test/firmware/$model.chm")
        check_hosted_model "$model" "${host[@]}"
        check_hosted_model "$model" "${host[@]}" --backend portable
    done
    ;;
rv64gcv)
    # A vector spans one tile of weights, two, or more than the four that kernels take.
    with_vectors 128 check_kernels 20
    with_vectors 256 check_kernels 8
    with_vectors 1024 check_kernels 8
    check_resampler
    row Model 'Back end' Hash Instructions 'Per MAC'
    for bits in 128 256; do
        for model in "${models[@]}"; do
            with_vectors $bits check_linux_model "$model" rvv "${most_rvv_instructions[$model]:-}" $bits
        done
    done
    ;;
armhf)
    check_kernels 30
    check_resampler
    row Model 'Back end' Hash Instructions 'Per MAC'
    for model in "${models[@]}"; do
        check_linux_model "$model" neon "${most_neon32_instructions[$model]:-}"
    done
    # Here a NEON instruction would end the program.
    QEMU_CPU=cortex-a7,neon=off check_kernels 8
    QEMU_CPU=cortex-a7,neon=off check_linux_model waveformer dsp ''
    ;;
aarch64)
    # Without SVE, so that the C library is the same on all three.
    with_i8mm=max,sve=off
    QEMU_CPU=$with_i8mm check_kernels 40
    check_resampler
    row Model 'Back end' Hash Instructions 'Per MAC'
    for model in "${models[@]}"; do
        check_aarch64_model "$model"
    done
    ;;
*)
    [[ -v cmsis_nn[$target] ]] && trials=150 || trials=20
    check_kernels "$trials"
    check_resampler
    row Model 'Back end' Hash Instructions 'Per MAC' Source Blob Code RAM Arena Stack Slice
    for model in "${models[@]}"; do
        check_bare_metal_model "$model"
    done
    [[ -z $estimates ]] || printf '\n%-16s %12s %12s %12s%s\n' Estimate Instructions Code RAM "$estimates"
    [[ ! -v cmsis_nn[$target] ]] || compare_with_cmsis_nn
    ;;
esac
if [[ $target == cortex-m4 ]]; then
    check_runtime_code
    check_example
    check_keywords
    for blob in "$programs"/*-strips.chm; do
        check_strips "$(basename "$blob" -strips.chm)"
    done
    for blob in "$programs"/*-chunks.chm; do
        check_chunks "$(basename "$blob" -chunks.chm)"
    done
fi
((faults == 0))
