/* Changes the rate of 16-bit mono audio as it arrives, in integers. It is part of libchimera.a.
 *
 * The output's bits are the same on every processor, however the input is cut into pieces. The
 * response is flat to 90% of the lower Nyquist frequency, and 80 dB down from that frequency on. */
#ifndef CHIMERA_RESAMPLE_H
#define CHIMERA_RESAMPLE_H

#include "chimera.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Its fields are private. It holds no pointers, so it may be copied. */
typedef struct chimera_resampler {
    int64_t window[12];
    int32_t history[256];
    uint32_t from, to, phase, gain, wait, held;
} chimera_resampler;

/* Starts a signal, before which there is silence. Each rate is from 1 to 1,000,000 Hz. */
CHIMERA_API chimera_status chimera_resampler_init(chimera_resampler *resampler, uint32_t from,
                                                  uint32_t to);

/* Takes samples from `*input`, moving it on and lowering `*count`, and returns how many it wrote to
 * `output`, which must not overlap them. That is less than `room` only when it needs more input.
 *
 * Output n is the signal at n / `to` seconds. It comes once the input has gone on for at most 55
 * more periods of the lower rate, so follow a recording's end with zeros. With equal rates, samples
 * are copied at once. Given a NULL, or if the init failed, it drops the input. */
CHIMERA_API size_t chimera_resample(chimera_resampler *resampler, const int16_t **input,
                                    size_t *count, int16_t *output, size_t room);

#ifdef __cplusplus
}
#endif

#endif
