#include "ops/tflite/tflite_binary_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/tflite_avx2.h"

CHM_AVX2_CODE CHM_INLINE __m256i combined(__m256i a, __m256i b, uint32_t operation,
                                          const chm_avx2_tflite_factor *factors)
{
    if (operation >= CHM_TFLITE_MUL) {
        const __m256i product = chm_avx2_tflite_rescale(_mm256_mullo_epi32(a, b), &factors[2]);
        if (operation == CHM_TFLITE_MUL)
            return product;
        return _mm256_blendv_epi8(chm_avx2_tflite_rescale(a, &factors[0]), product,
                                  _mm256_srai_epi32(a, 31));
    }
    a = chm_avx2_tflite_rescale(a, &factors[0]);
    b = chm_avx2_tflite_rescale(b, &factors[1]);
    a = operation == CHM_TFLITE_ADD ? _mm256_add_epi32(a, b) : _mm256_sub_epi32(a, b);
    if (operation == CHM_TFLITE_SQUARED_DIFFERENCE)
        a = _mm256_mullo_epi32(a, a);
    return chm_avx2_tflite_rescale(a, &factors[2]);
}

CHM_AVX2_CODE static void tflite_binary_combine_avx2(int32_t *out, const int32_t *a,
                                                     const int32_t *b, size_t count,
                                                     const chm_tflite_rule *rule)
{
    const chm_avx2_tflite_factor factors[] = {chm_avx2_tflite_spread(rule->inputs[0]),
                                              chm_avx2_tflite_spread(rule->inputs[1]),
                                              chm_avx2_tflite_spread(rule->output)};
    const uint32_t operation = rule->operation;
    size_t i = 0;
    for (; operation <= CHM_TFLITE_PRELU && i + 8 <= count; i += 8)
        chm_avx2_store(out + i,
                       combined(chm_avx2_load(a + i), chm_avx2_load(b + i), operation, factors));
    chm_tflite_binary_portable.combine(out + i, a + i, b + i, count - i, rule);
}

const chm_tflite_binary_kernels chm_tflite_binary_avx2 = {tflite_binary_combine_avx2};
#endif
