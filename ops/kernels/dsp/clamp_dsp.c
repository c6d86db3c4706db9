#include "ops/kernels/dsp/dsp.h"

#if CHM_ARM_DSP
void chm_dsp_clamp(int8_t *bytes, size_t count, int8_t low, int8_t high)
{
    const int32_t lows = chm_dsp_repeat_byte(low), highs = chm_dsp_repeat_byte(high);
    for (const int8_t *end = bytes + count / 4 * 4; bytes != end; bytes += 4)
        chm_dsp_store(bytes, chm_dsp_clamp_bytes(chm_dsp_load(bytes), lows, highs));
    for (const int8_t *end = bytes + count % 4; bytes != end; bytes++)
        *bytes = (int8_t)chm_dsp_clamp_bytes((uint8_t)*bytes, lows, highs);
}
#endif
