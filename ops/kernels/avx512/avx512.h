/* What the AVX-512 kernels share. Include it only where CHM_X86 is 1. */
#ifndef CHM_AVX512_H
#define CHM_AVX512_H

#include "ops/op.h"

#include <immintrin.h>

#define CHM_AVX512_CODE __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))

#endif
