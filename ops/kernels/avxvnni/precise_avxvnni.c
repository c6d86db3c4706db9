#include "ops/kernels/avx2/precise_avx2.h"

#if CHM_X86_AVX_VNNI
#include "ops/kernels/avx2/attention_avx2.h"

#define PRECISE(name) precise_##name##_avxvnni
#define PRECISE_CODE CHM_AVX_VNNI_CODE

PRECISE_CODE CHM_INLINE chm_avx2_sums precise_add_pairs_avxvnni(chm_avx2_sums sums, __m256i a,
                                                                __m256i b,
                                                                chm_panel_elements elements)
{
    if (elements == CHM_HALFWORDS)
        return (chm_avx2_sums)_mm256_dpwssd_avx_epi32((__m256i)sums, a, b);
    return (chm_avx2_sums)(elements == CHM_UNSIGNED_BY_SIGNED_BYTES
                               ? _mm256_dpbusd_avx_epi32((__m256i)sums, a, b)
                               : _mm256_dpbusd_avx_epi32((__m256i)sums, b, a));
}

#include "ops/kernels/avx2/precise_multiply.h"
#undef PRECISE
#undef PRECISE_CODE

CHM_AVX_VNNI_CODE static void precise_multiply_bytes_avxvnni(const chm_panel_product *product,
                                                             bool a_is_signed)
{
    if (a_is_signed)
        precise_product_avxvnni(product, CHM_SIGNED_BY_UNSIGNED_BYTES);
    else
        precise_product_avxvnni(product, CHM_UNSIGNED_BY_SIGNED_BYTES);
}

const chm_precise_kernels chm_precise_avxvnni = {chm_rotate_avx2,
                                                 chm_pack_key_panel_avx2,
                                                 chm_pack_value_panel_avx2,
                                                 chm_scale_query_avx2,
                                                 precise_multiply_avxvnni,
                                                 chm_score_row_avx2,
                                                 chm_exponentiate_avx2,
                                                 chm_scale_weights_avx2,
                                                 precise_multiply_bytes_avxvnni,
                                                 chm_exponentiate_bytes_avx2};
#endif
