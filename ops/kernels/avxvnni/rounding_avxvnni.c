/* Paired bytes for both kinds of VNNI, so it keeps to AVX2. */
#include "ops/attention/rounding_kernels.h"

#if CHM_X86
#include "ops/kernels/avx2/avx2.h"

CHM_AVX2_CODE static void rounding_survey_avxvnni(const chm_panel_source *rows, int16_t *low,
                                                  int16_t *high)
{
    chm_survey_rows(*rows, low, high);
}

CHM_AVX2_CODE static void rounding_keys_avxvnni(const chm_panel_source *rows,
                                                const chm_byte_channels *channels, int16_t *to,
                                                size_t pitch)
{
    chm_round_key_rows(*rows, *channels, to, pitch, true);
}

CHM_AVX2_CODE static void rounding_values_avxvnni(const chm_panel_source *rows,
                                                  const chm_byte_channels *channels, int16_t *to,
                                                  size_t pitch)
{
    chm_round_value_rows(*rows, *channels, to, pitch, true);
}

CHM_AVX2_CODE static uint32_t rounding_query_avxvnni(const int16_t *q, const int32_t *factors,
                                                     size_t size, int16_t *x)
{
    return chm_round_query(q, factors, size, x, true);
}

CHM_AVX2_CODE static void rounding_restore_avxvnni(int32_t *sums, size_t size, chm_factor mean,
                                                   const chm_byte_channels *channels)
{
    chm_restore_values(sums, size, mean, *channels);
}

const chm_rounding_kernels chm_rounding_avxvnni = {rounding_survey_avxvnni, rounding_keys_avxvnni,
                                                   rounding_values_avxvnni, rounding_query_avxvnni,
                                                   rounding_restore_avxvnni};
#endif
