/* WAV and FLAC files as a stream of 16-bit mono samples at a chosen rate. Memory does not grow
 * with the length of the recording. Failures do not name the file: the caller does. */
#ifndef CHM_AUDIO_H
#define CHM_AUDIO_H

#include "lib/io/pipe.h"

typedef struct chm_audio chm_audio;

/* As stored in the file. */
typedef struct chm_audio_format {
    uint32_t rate;
    uint32_t channels;
} chm_audio_format;

/* Whether the bytes start like audio of any kind, including those that chm_audio_open refuses with
 * advice on converting them. */
bool chm_is_audio(const void *bytes, size_t size);

/* The bytes must outlive the stream, which `job` owns. Channels are averaged and resampled to
 * `rate`; 16-bit mono at that rate passes through unchanged. */
CHM_NEVER_NULL chm_audio *chm_audio_open(chm_job *job, const void *bytes, size_t size,
                                         uint32_t rate);

/* The same for a pipe that has WAV, with the same samples. Reading waits for no more input than
 * the samples asked for depend on. */
bool chm_pipe_has_wav(chm_pipe_reader *pipe);
CHM_NEVER_NULL chm_audio *chm_audio_open_pipe(chm_job *job, chm_pipe_reader *pipe, uint32_t rate);

/* Returns fewer than `count` only at the end, having given at least one sample in all. Fails on
 * damage as it is met. After a failure, the stream must not be used. */
size_t chm_audio_read(chm_audio *audio, int16_t *samples, size_t count);

/* Ends the stream early, but still checks the rest of the file, up to a FLAC file's MD5. Returns
 * the length of the whole recording in seconds. */
double chm_audio_finish(chm_audio *audio);

/* About a header that disagrees with the file, or NULL. A pipe tells that only at its end. */
const char *chm_audio_warning(const chm_audio *audio);

/* How many of the samples read so far lay beyond full scale, and were saturated. */
uint64_t chm_audio_clipped(const chm_audio *audio);

#endif
