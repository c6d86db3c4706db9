/* Windows of an audio input from a clip of any length. */
#ifndef CHM_CLIP_H
#define CHM_CLIP_H

#include "lib/cli/graph/signature.h"
#include "lib/io/audio.h"

/* Set the first five fields, with either `audio` or `array`, and zero the rest. */
typedef struct chm_clip {
    const chm_slot *input;
    size_t hop;
    chm_audio *audio;
    const chm_array *array;
    bool live;       /* the audio may never end, so no window waits for that */
    size_t position; /* samples read from the source */
    double *window;
    bool ended;
    const char *note; /* about samples that go unused, or NULL */
} chm_clip;

/* The next window as the source stores it; false at the end. A short clip is repeated. A long one
 * is cut, unless there is a hop. */
bool chm_clip_next(chm_job *job, chm_clip *clip, double *values);

/* Instead of windows: the next `count` samples, or fewer at the end. */
size_t chm_clip_read(chm_clip *clip, double *values, size_t count);

#endif
