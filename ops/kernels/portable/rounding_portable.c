#include "ops/attention/rounding_kernels.h"

static void rounding_survey_portable(const chm_panel_source *rows, int16_t *low, int16_t *high)
{
    chm_survey_rows(*rows, low, high);
}

static void rounding_keys_portable(const chm_panel_source *rows, const chm_byte_channels *channels,
                                   int16_t *to, size_t pitch)
{
    chm_round_key_rows(*rows, *channels, to, pitch, false);
}

static void rounding_values_portable(const chm_panel_source *rows,
                                     const chm_byte_channels *channels, int16_t *to, size_t pitch)
{
    chm_round_value_rows(*rows, *channels, to, pitch, false);
}

static uint32_t rounding_query_portable(const int16_t *q, const int32_t *factors, size_t size,
                                        int16_t *x)
{
    return chm_round_query(q, factors, size, x, false);
}

static void rounding_restore_portable(int32_t *sums, size_t size, chm_factor mean,
                                      const chm_byte_channels *channels)
{
    chm_restore_values(sums, size, mean, *channels);
}

const chm_rounding_kernels chm_rounding_portable = {
    rounding_survey_portable, rounding_keys_portable, rounding_values_portable,
    rounding_query_portable, rounding_restore_portable};
