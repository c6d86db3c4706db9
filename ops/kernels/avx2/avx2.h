/* What the AVX2 kernels share. Include it only where CHM_X86 is 1. */
#ifndef CHM_AVX2_H
#define CHM_AVX2_H

#include "ops/op.h"

#include <immintrin.h>

#define CHM_AVX2_CODE __attribute__((target("avx2")))

#endif
