/* Audio files as blocks of interleaved real samples, with integer full scale at 1. */
#ifndef CHM_DECODER_H
#define CHM_DECODER_H

#include "lib/io/audio.h"

#define CHM_CONVERT_AUDIO "convert it with: ffmpeg -i FILE -ar 16000 -ac 1 out.wav"

/* The first member of each format's own state. */
typedef struct chm_decoder {
    chm_job *job;
    chm_audio_format format;
    uint64_t stated_frames; /* 0 if the header does not say */
    uint64_t frames;        /* decoded so far */
    double *samples;        /* the latest block */
    bool always_valid;      /* any bytes are good samples, so decoding can find no damage */
    bool live;              /* it may go on for ever */
    const char *warning;    /* or NULL */
    size_t (*decode)(struct chm_decoder *decoder);
} chm_decoder;

/* Picks the format by content. */
CHM_NEVER_NULL chm_decoder *chm_decoder_open(chm_job *job, const void *bytes, size_t size);
CHM_NEVER_NULL chm_decoder *chm_decoder_open_pipe(chm_job *job, chm_pipe_reader *pipe);

/* Fills `samples` and returns their number of frames. Returns 0 once the whole file is checked. */
size_t chm_decoder_next(chm_decoder *decoder);

/* All take bytes that start with the format's signature. */
CHM_NEVER_NULL chm_decoder *chm_wav_open(chm_job *job, const uint8_t *bytes, size_t size);
CHM_NEVER_NULL chm_decoder *chm_wav_open_pipe(chm_job *job, chm_pipe_reader *pipe);
CHM_NEVER_NULL chm_decoder *chm_flac_open(chm_job *job, const uint8_t *bytes, size_t size);

#endif
