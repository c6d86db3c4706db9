/* The libFuzzer program. FUZZ_TARGET names the parser. */
#include "test/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const fuzz_target *target = fuzz_target_named(getenv("FUZZ_TARGET"));
    if (!target) {
        fputs("set FUZZ_TARGET to a name in test/fuzz/targets.c\n", stderr);
        exit(2);
    }
    fuzz_once(target, (chm_bytes){data, size});
    return 0;
}
