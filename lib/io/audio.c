#include "lib/io/audio.h"

#include "lib/base/limits.h"
#include "lib/io/audio/decoder.h"
#include "lib/io/audio/resample.h"

#include <math.h>

struct chm_audio {
    chm_decoder *decoder;
    chm_resampler *resampler; /* NULL if the file has the wanted rate */
    size_t frames;            /* in the decoder's block */
    size_t used;
    bool ended;
    uint64_t clipped;
};

static void next_block(chm_audio *audio)
{
    audio->frames = chm_decoder_next(audio->decoder);
    audio->used = 0;
    audio->ended = audio->frames == 0;
}

static bool next_mono(void *context, double *sample)
{
    chm_audio *audio = context;
    if (!audio->ended && audio->used == audio->frames)
        next_block(audio);
    if (audio->ended)
        return false;
    size_t channels = audio->decoder->format.channels;
    const double *frame = audio->decoder->samples + audio->used++ * channels;
    double sum = 0;
    for (size_t i = 0; i < channels; i++)
        sum += frame[i];
    *sample = sum / (double)channels;
    return true;
}

static chm_audio *at_rate(chm_decoder *decoder, uint32_t rate)
{
    chm_job *job = decoder->job;
    if (rate < CHM_MIN_AUDIO_RATE || rate > CHM_MAX_AUDIO_RATE)
        chm_fail(job, "audio cannot be read at %u Hz, only at %d to %d Hz", rate,
                 CHM_MIN_AUDIO_RATE, CHM_MAX_AUDIO_RATE);
    chm_audio *audio = chm_alloc(job, 1, sizeof *audio);
    audio->decoder = decoder;
    uint32_t stored_rate = audio->decoder->format.rate;
    if (stored_rate != rate)
        audio->resampler = chm_resampler_new(job, stored_rate, rate, next_mono, audio);
    return audio;
}

chm_audio *chm_audio_open(chm_job *job, const void *bytes, size_t size, uint32_t rate)
{
    return at_rate(chm_decoder_open(job, bytes, size), rate);
}

chm_audio *chm_audio_open_pipe(chm_job *job, chm_pipe_reader *pipe, uint32_t rate)
{
    return at_rate(chm_decoder_open_pipe(job, pipe), rate);
}

static int16_t to_pcm(chm_audio *audio, double sample)
{
    double rounded = rint(sample * 32768);
    audio->clipped += fabs(rounded) > 32768;
    return rounded > INT16_MAX ? INT16_MAX : rounded < INT16_MIN ? INT16_MIN : (int16_t)rounded;
}

size_t chm_audio_read(chm_audio *audio, int16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double sample;
        if (!(audio->resampler ? chm_resampler_next(audio->resampler, &sample)
                               : next_mono(audio, &sample)))
            return i;
        samples[i] = to_pcm(audio, sample);
    }
    return count;
}

double chm_audio_finish(chm_audio *audio)
{
    if (audio->decoder->always_valid && audio->decoder->stated_frames) {
        audio->decoder->frames = audio->decoder->stated_frames;
        audio->ended = true;
    }
    while (!audio->ended)
        next_block(audio);
    audio->resampler = NULL;
    return (double)audio->decoder->frames / audio->decoder->format.rate;
}

const char *chm_audio_warning(const chm_audio *audio)
{
    return audio->decoder->warning;
}

uint64_t chm_audio_clipped(const chm_audio *audio)
{
    return audio->clipped;
}
