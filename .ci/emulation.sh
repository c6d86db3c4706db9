#!/usr/bin/env bash
# Checks the AVX-512 and AVX-VNNI kernels against portable C on emulated intrinsics. It also runs
# where the processor has them, so that a gap in the emulation shows at once.
source scripts/common.sh

if [[ $(uname -m) != x86_64 ]] || ! grep -qw avx2 /proc/cpuinfo; then
    echo "skipped: the emulation needs AVX2"
    exit
fi

need gcc objdump:binutils
need_header simde/simde-common.h:libsimde-dev
configure "$BUILD"
build test/check_kernels
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

flags=(-O1 -fwrapv -fno-strict-aliasing -mavx2 -Wno-psabi -Werror -I"$PWD" -I"$PWD/include")
printf '%s\0' "$PWD"/ops/kernels/{avx512,avxvnni}/*.c |
    (cd "$work" && xargs -0 -n 1 -P "$(nproc)" gcc "${flags[@]}" -c -include test/emulation/intrinsics.h)
if objdump -d "$work"/*.o | grep -E 'zmm|vpdp'; then
    fail "an instruction escaped the emulation"
fi

# Objects on the command line take the place of their namesakes in the library.
gcc "${flags[@]}" -Dchm_available_backends=chm_real_backends -c ops/core/backend.c -o "$work/backend.o"
gcc "${flags[@]}" test/emulation/backends.c "$work"/*.o "$BUILD"/test/check_kernels.p/*.o \
    "$BUILD"/lib/libchimera{-compiler,}.a -lm -o "$work/check_kernels"
"$work/check_kernels" --trials 40
