/* Replaces the detection of the processor, so that the harness runs the emulated kernels. */
#include "ops/core/backend.h"

unsigned chm_available_backends(void)
{
    return 1U << CHM_PORTABLE | 1U << CHM_AVX_VNNI | 1U << CHM_AVX512;
}
