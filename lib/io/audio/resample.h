/* Changes the rate of a stream with a Kaiser-windowed sinc, without delay. The response is flat to
 * 90% of the lower Nyquist frequency, and at least 96 dB down from that frequency on. */
#ifndef CHM_RESAMPLE_H
#define CHM_RESAMPLE_H

#include "lib/base/job.h"

#include <stdint.h>

/* Gives the next sample, or returns false, again and again, at the end. */
typedef bool chm_sample_source(void *context, double *sample);

typedef struct chm_resampler chm_resampler;

CHM_NEVER_NULL chm_resampler *chm_resampler_new(chm_job *job, uint32_t from, uint32_t to,
                                                chm_sample_source *source, void *context);

/* Like a source. n samples become n * to / from, rounded, but never none. */
bool chm_resampler_next(chm_resampler *resampler, double *sample);

#endif
