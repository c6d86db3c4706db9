#!/usr/bin/env bash
# The runtime needs nothing from the system, and drops into any build.
source scripts/common.sh

need clang g++ nm:binutils
configure "$BUILD"
build lib/libchimera.a
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Compilers may call these even in freestanding code; getauxval finds the features of an Arm CPU.
allowed='mem(cpy|move|set|cmp)|__stack_chk_(fail|guard)|_GLOBAL_OFFSET_TABLE_|getauxval'

expect_self_contained() {
    local imports variables
    imports=$(nm --undefined-only --format=just-symbols "$1" | sed -E "/^($allowed)$/d")
    [[ -z $imports ]] || fail "$2 imports: $imports"
    variables=$(nm --format=sysv "$1" | sed -En '/\|\.data\.rel\.ro/d; /\|\.t?(data|bss)/s/ .*//p')
    [[ -z $variables ]] || fail "$2 has mutable globals: $variables"
    echo "$2 imports no allocator, stdio or libm, and has no mutable global"
}

ld -r --whole-archive "$BUILD/lib/libchimera.a" -o "$work/library.o"
expect_self_contained "$work/library.o" libchimera.a

# One command on a copy of the sources, with no header but the compiler's own.
cp -r --parents include ops lib/runtime lib/cost "$work"
(
    cd "$work"
    sources '*.c' | xargs clang -std=c11 -Wall -Wextra -Wpedantic -Werror -ffreestanding \
        -nostdlibinc -nostdlib -r -I. -Iinclude -o freestanding.o
)
expect_self_contained "$work/freestanding.o" 'a freestanding build'

# The same sources as one translation unit, for each family of processors.
(
    cd "$work"
    sources '*.c' | grep -v '^lib/cost/' | sed 's/.*/#include "&"/' >unity.txt
    unity=(-std=c11 -Wall -Wextra -Wpedantic -Werror -ffreestanding -I. -Iinclude -x c unity.txt)
    show cc "${unity[@]}" -c -o unity.o
    show clang "${unity[@]}" -fsyntax-only --target=aarch64-linux-gnu -nostdlibinc
    show clang "${unity[@]}" -fsyntax-only --target=arm-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard
)
expect_self_contained "$work/unity.o" 'a unity build'

for header in include/*.h include/chimera/*.h; do
    show cc -std=c99 -Wall -Wextra -Wpedantic -Werror -Iinclude -fsyntax-only -x c "$header"
    show g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -Iinclude -fsyntax-only -x c++ "$header"
done
g++ -Iinclude -x c++ - -x none "$BUILD/lib/libchimera.a" -o "$work/from_cpp" <<'END'
#include <chimera.h>
int main() { return !*chimera_status_text(CHIMERA_OK); }
END
"$work/from_cpp"
