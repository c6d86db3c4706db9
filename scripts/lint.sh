#!/usr/bin/env bash
# Checks the format and style of all C, Python and shell, and reports every kind of fault at once.
source scripts/common.sh

need_compiler
need clang-format clang-tidy clang-tidy-19 shellcheck pkg-config
need_header criterion/criterion.h:libcriterion-dev
configure "$BUILD" -Dtests=enabled
python_tools lint scripts/lint-requirements.txt
build examples/firmware/waveformer.h examples/keywords/keywords.h chimera
need_header "$(python_headers)/Python.h:python3-dev"

# tidy ARGUMENT...: checks the files named on standard input.
tidy() {
    xargs -I{} -P "$(getconf _NPROCESSORS_ONLN)" "${TIDY:-clang-tidy}" --quiet {} "$@" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d'
}

# tidy_for FOLDERS FLAG...: code that is empty or meaningless on this machine.
tidy_for() {
    sources '*.c' | grep -E "/($1)/" | tidy -- -std=c11 -ffreestanding -I. -Iinclude "${@:2}"
}

failed=()
check() {
    echo "$1"
    "${@:2}" || failed+=("$1")
}

check clang-format xargs clang-format --dry-run --Werror < <(sources '*.[ch]')
check shellcheck xargs shellcheck --external-sources dev .ci/run < <(sources '*.sh')
check structure scripts/structure.sh "$BUILD"
check 'ruff check' ruff check --quiet
check 'ruff format' ruff format --quiet --diff
for folder in $(sources '*.py' | xargs -n 1 dirname | sort -u); do
    check "mypy $folder" mypy --no-error-summary "$folder"
done
# A source that this build does not compile borrows the flags of its nearest neighbour.
check clang-tidy tidy -p "$BUILD" < <(sources '*.c' | grep -Ev '^(ports/(cortex-m|riscv)|test/library|python)/')
check 'clang-tidy for Python' tidy -- -std=c11 -I. -Iinclude -isystem "$(python_headers)" \
    -Wall -Wextra -Wpedantic -Wshadow < <(sources '*.c' | grep '^python/')
check 'clang-tidy for Cortex-M' tidy_for 'cortex-m|dsp|helium|arm128' \
    --target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard
check 'clang-tidy for AArch64' tidy_for 'neon|neondot|neoni8mm|arm128' --target=aarch64-linux-gnu
check 'clang-tidy for 32-bit NEON' tidy_for 'neon32' --target=arm-linux-gnueabihf -mfpu=neon \
    -fhosted -nostdlibinc
check 'clang-tidy for RISC-V' tidy_for 'riscv|scalar' --target=riscv32-unknown-elf
# Their intrinsics count as declared where they are used.
tidy_rvv() {
    sources '*_rvv.c' | TIDY=clang-tidy-19 tidy --checks=-bugprone-reserved-identifier -- \
        -std=c11 -ffreestanding -I. -Iinclude --target=riscv64-linux-gnu -march=rv64gcv
}
check 'clang-tidy for RISC-V vectors' tidy_rvv
check 'clang-tidy for Thumb-1' tidy_for scalar --target=arm-none-eabi -mcpu=cortex-m0plus

((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
