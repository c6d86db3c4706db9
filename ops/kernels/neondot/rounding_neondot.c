/* Paired bytes. */
#include "ops/attention/rounding_kernels.h"

#if CHM_ARM64
static void rounding_survey_neondot(const chm_panel_source *rows, int16_t *low, int16_t *high)
{
    chm_survey_rows(*rows, low, high);
}

static void rounding_keys_neondot(const chm_panel_source *rows, const chm_byte_channels *channels,
                                  int16_t *to, size_t pitch)
{
    chm_round_key_rows(*rows, *channels, to, pitch, true);
}

static void rounding_values_neondot(const chm_panel_source *rows, const chm_byte_channels *channels,
                                    int16_t *to, size_t pitch)
{
    chm_round_value_rows(*rows, *channels, to, pitch, true);
}

static uint32_t rounding_query_neondot(const int16_t *q, const int32_t *factors, size_t size,
                                       int16_t *x)
{
    return chm_round_query(q, factors, size, x, true);
}

static void rounding_restore_neondot(int32_t *sums, size_t size, chm_factor mean,
                                     const chm_byte_channels *channels)
{
    chm_restore_values(sums, size, mean, *channels);
}

const chm_rounding_kernels chm_rounding_neondot = {rounding_survey_neondot, rounding_keys_neondot,
                                                   rounding_values_neondot, rounding_query_neondot,
                                                   rounding_restore_neondot};
#endif
