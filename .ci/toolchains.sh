#!/usr/bin/env bash
# Usage: toolchains.sh [CHECK]...
# The runtime gives the same bits whatever builds it: each build below runs blobs that hold every op,
# on each back end that it has. Also, the tools link for macOS and ignore the application's locale.
source scripts/common.sh

if [[ $(uname -m) != x86_64 ]]; then
    echo "skipped: these toolchains are for x86-64"
    exit
fi

need clang tcc musl-gcc:musl-tools qemu-system-arm qemu-aarch64:qemu-user \
    arm-none-eabi-gcc:gcc-arm-none-eabi aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu
CC=arm-none-eabi-gcc need_header stdio.h:libnewlib-arm-none-eabi
need arm-linux-gnueabihf-gcc:gcc-arm-linux-gnueabihf
CC=arm-linux-gnueabihf-gcc need_header stdio.h:libc6-dev-armhf-cross
CC=aarch64-linux-gnu-gcc need_header stdio.h:libc6-dev-arm64-cross
need clang-19 riscv64-linux-gnu-gcc:gcc-riscv64-linux-gnu
CC=riscv64-linux-gnu-gcc need_header stdio.h:libc6-dev-riscv64-cross
need qemu-system-riscv32:qemu-system-misc riscv64-unknown-elf-gcc:gcc-riscv64-unknown-elf
CC='riscv64-unknown-elf-gcc --specs=picolibc.specs' need_header stdio.h:picolibc-riscv64-unknown-elf
need_by stat /usr/share/i18n/locales/de_DE:locales
python_tools toolchains test/toolchains/requirements.txt
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
export ZIG_GLOBAL_CACHE_DIR=$TOOLS/zig ZIG_LOCAL_CACHE_DIR=$TOOLS/zig

# gcc 10 lacks AVX-VNNI. Debian has none so old, but conda-forge does.
if hash micromamba 2>/dev/null; then
    old_gcc=$TOOLS/gcc-10/bin/x86_64-conda-linux-gnu-gcc
    [[ -x $old_gcc ]] ||
        quietly micromamba create -y -p "$TOOLS/gcc-10" -c conda-forge gcc_impl_linux-64=10
else
    old_gcc=gcc-11
    need $old_gcc
fi

configure "$BUILD" -Dtests=enabled
build chimera test/hashes test/test_compiler
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# One translation unit reads the headers of intrinsics once, which is most of a build's time.
mapfile -t files < <(grep -v '^lib/cost/' sources.txt)
printf '#include "%s"\n' "${files[@]}" >"$work/runtime.c"
checker=(-std=c11 -Wall -Werror -I. -Iinclude test/toolchains/hashes.c ports/print.c)
hosted=("${checker[@]}" ports/linux/board.c "$work/runtime.c")
board=("${checker[@]}" ports/bare_metal.c ports/cortex-m/start.c ports/cortex-m/instrumented.c
    -nostartfiles --specs=nosys.specs -Lports)
m4=(-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard -Tports/cortex-m/mps2-an386.ld)
m55=(-mcpu=cortex-m55 -mthumb -mfloat-abi=hard)

# tuned_for TUNING: the blobs that have that tuning or name none, bar the slowest.
tuned_for() {
    printf '%s\n' test/compatibility/*/*.chm |
        awk -v tuning="$1" '!/pooled-/ && ($0 ~ tuning || !/generic|x86-64|arm64|cortex-m/)'
}

# compare NAME BACKEND [RUNNER]...: runs the program NAME, which must have that back end, on the
# blobs that standard input lists.
compare() {
    local program=$work/$1
    cat >"$program.list"
    "$BUILD/test/hashes" "$program.list" | sed '$d' >"$program.expected"
    timeout 300 "${@:3}" "$program" "$program.list" >"$program.txt" || true
    sed '$d' "$program.txt" | diff "$program.expected" - || fail "$1 does not give the host's bits"
    tail -n 1 "$program.txt" | grep -qw "$2" || fail "$1 lacks the back end $2"
    echo "$1: $(wc -l <"$program.expected") blobs give the host's bits; $(tail -n 1 "$program.txt")"
}

m4_instrumented() {
    arm-none-eabi-gcc "${m4[@]}" -O0 -fstack-protector-all -finstrument-functions -fprofile-arcs \
        "${board[@]}" "$work/runtime.c" -o "$work/$1"
    tuned_for cortex-m4 | grep -E 'version-1/|causal|spectrum|packed-3' | compare "$1" dsp ports/emulate.sh cortex-m4
}

m4_small_with_lto() {
    arm-none-eabi-gcc "${m4[@]}" -Os -flto -flto-partition=one -fstack-protector-all \
        "${board[@]}" "${files[@]}" -o "$work/$1"
    tuned_for cortex-m4 | compare "$1" dsp ports/emulate.sh cortex-m4
}

m55_with_clang() {
    clang --target=arm-none-eabi "${m55[@]}" -std=c11 -Wall -Werror -Os -ffreestanding \
        -fshort-enums -fstack-protector-all -finstrument-functions-after-inlining -I. -Iinclude \
        -c "$work/runtime.c" -o "$work/$1.o"
    arm-none-eabi-gcc "${m55[@]}" -Os -Tports/cortex-m/mps3-an547.ld -Wl,-z,noexecstack \
        "${board[@]}" "$work/$1.o" -o "$work/$1"
    tuned_for cortex-m55 | compare "$1" helium ports/emulate.sh cortex-m55
}

m55_barely_optimised() {
    arm-none-eabi-gcc "${m55[@]}" -O1 -Tports/cortex-m/mps3-an547.ld "${board[@]}" \
        "$work/runtime.c" -o "$work/$1"
    tuned_for cortex-m55 | compare "$1" helium ports/emulate.sh cortex-m55
}

m0_instrumented() {
    arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb -Tports/cortex-m/mps2-an386.ld -O0 \
        -fstack-protector-all -finstrument-functions "${board[@]}" "$work/runtime.c" -o "$work/$1"
    tuned_for generic | grep version-1/ | compare "$1" scalar ports/emulate.sh cortex-m0plus
}

rv32_with_clang() {
    local rv32=(-march=rv32imac -mabi=ilp32 -Os)
    clang --target=riscv32-unknown-elf "${rv32[@]}" -std=c11 -Wall -Werror -ffreestanding \
        -I. -Iinclude -c "$work/runtime.c" -o "$work/$1.o"
    riscv64-unknown-elf-gcc "${rv32[@]}" --specs=picolibc.specs -nostartfiles -Lports \
        -Tports/riscv/riscv-virt.ld "${checker[@]}" ports/bare_metal.c ports/riscv/start.c \
        "$work/$1.o" -o "$work/$1"
    tuned_for generic | compare "$1" scalar ports/emulate.sh rv32imac
}

aarch64_without_vectors() {
    aarch64-linux-gnu-gcc -Og -mgeneral-regs-only -static "${hosted[@]}" -o "$work/$1"
    tuned_for arm64 | compare "$1" portable ports/emulate.sh aarch64
}

# The flags name a unit without NEON, and blobs for the DSP kernels have to be repacked.
armhf_unoptimised() {
    arm-linux-gnueabihf-gcc -O0 -mfpu=vfpv4-d16 -fstack-protector-all -static "${hosted[@]}" -o "$work/$1"
    tuned_for 'arm64|cortex-m4' | compare "$1" neon ports/emulate.sh armhf
}

riscv_vectors() {
    clang-19 --target=riscv64-linux-gnu -march=rv64gcv -O1 -fstack-protector-all -static \
        "${hosted[@]}" -o "$work/$1"
    { tuned_for arm64 && printf '%s\n' test/compatibility/version-1/*.chm; } | sort -u |
        compare "$1" rvv ports/emulate.sh rv64gcv
}

riscv_without_intrinsics() {
    riscv64-linux-gnu-gcc -march=rv64gcv -Og -static "${hosted[@]}" -o "$work/$1"
    tuned_for generic | compare "$1" portable ports/emulate.sh rv64gcv
}

older_gcc() {
    $old_gcc -Og "${hosted[@]}" -o "$work/$1"
    tuned_for x86-64 | compare "$1" avx2
}

musl() {
    musl-gcc -O0 -fstack-protector-all -static "${hosted[@]}" -o "$work/$1"
    tuned_for x86-64 | compare "$1" avx2
}

webassembly() {
    "$zig" cc -target wasm32-wasi -Os "${hosted[@]}" -o "$work/$1"
    tuned_for generic | compare "$1" portable python test/toolchains/run_wasm.py
}

# tcc is no GNU compiler, but lets some extensions pass, so clang's preprocessor also looks for them.
plain_c11() {
    tcc "${hosted[@]}" -o "$work/$1"
    tuned_for generic | compare "$1" portable
    local plain=(clang -std=c11 -fgnuc-version=0 -I. -Iinclude "$work/runtime.c" lib/cost/*.c)
    "${plain[@]}" -fsyntax-only -pedantic-errors -Wvla -Wgnu -Werror
    "${plain[@]}" -E | awk '/^# [0-9]/ { ours = $3 !~ /^"[\/<]/; next } ours' |
        sed -En '/__(attribute|asm|builtin|typeof|extension|int128)/{ /__builtin_offsetof/!p }' |
        diff /dev/null - || fail "the runtime has GNU extensions where __GNUC__ is not defined"
}

big_endian() {
    clang --target=armeb-none-eabi -ffreestanding -I. -Iinclude -fsyntax-only lib/runtime/load.c \
        2>"$work/$1.txt" || true
    grep -q 'needs a little-endian' "$work/$1.txt" || fail "a big-endian build must be refused"
    echo "$1: refused, with the reason"
}

german_locale() {
    localedef -i de_DE -f ISO-8859-1 "$work/de_DE"
    local report
    report=$(LOCPATH=$work "$BUILD/test/test_compiler" --filter 'locale/*' --verbose 2>&1) || fail "$report"
    [[ $report == *PASS* && $report != *'no locale de_DE'* ]] || fail "the tests of de_DE did not run"
    echo "$1: numbers keep their point"
}

# The sources of this machine's chimera, since Meson does not know Zig's linker.
macos() {
    local members
    mapfile -t members < <(ninja -C "$BUILD" -t compdb c_COMPILER | python -c '
import json, re, sys
for step in json.load(sys.stdin):
    if re.match(r"chimera\.p/|lib/.*libchimera-(compiler|io|cli)\.", step["output"]):
        print(step["directory"] + "/" + step["file"])')
    "$zig" cc -target aarch64-macos -std=c11 -Wall -Werror -O0 -g0 -fno-sanitize=undefined -I. -Iinclude \
        -D_POSIX_C_SOURCE=200809L -DCHM_GRAPHS_FOLDER='""' -DCHM_GRAPHS_FROM_BIN='""' \
        "${members[@]}" "$work/runtime.c" lib/cost/*.c -o "$work/$1"
    [[ $(od -An -tx1 -N8 "$work/$1") == ' cf fa ed fe 0c 00 00 01' ]] ||
        fail "that is no program for macOS on AArch64"
    echo "$1: chimera links; nothing here can run it"
}

checks=(m4_instrumented m4_small_with_lto m55_with_clang m55_barely_optimised
    m0_instrumented rv32_with_clang
    aarch64_without_vectors armhf_unoptimised older_gcc musl webassembly plain_c11 big_endian
    german_locale macos riscv_vectors riscv_without_intrinsics)
(($# == 0)) || checks=("$@")
TIMEFORMAT='    %0U s of user time, %0S of system time'
for check in "${checks[@]}"; do
    time "$check" "$check"
done
