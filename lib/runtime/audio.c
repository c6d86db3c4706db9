#include "ops/core/bytes.h"

#include "chimera.h"

chimera_status chimera_fit_audio(const chimera_tensor *tensor, const int16_t *clip,
                                 size_t clip_length, int16_t *samples)
{
    if (!tensor || !tensor->sample_rate || !clip || !samples)
        return CHIMERA_BAD_ARGUMENT;
    if (clip_length == 0)
        return CHIMERA_WRONG_SIZE;
    size_t kept = clip_length < tensor->count ? clip_length : tensor->count;
    chm_memmove(samples, clip, kept * sizeof *samples);
    for (size_t i = kept; i < tensor->count; i++)
        samples[i] = samples[i - kept];
    return CHIMERA_OK;
}
