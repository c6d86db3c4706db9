#include "lib/cli/input/clip.h"

#include <string.h>

#include "lib/cli/columns.h"

/* Skips them if `values` is NULL. Returns fewer than `count` only at the end. */
static size_t pull(chm_clip *clip, double *values, size_t count)
{
    enum {
        BLOCK = 4096
    };
    size_t done = 0;
    if (clip->array) {
        size_t left = clip->array->count - clip->position;
        done = count < left ? count : left;
        if (values)
            chm_array_read(clip->array, clip->position, done, values);
    }
    for (size_t got = BLOCK; clip->audio && done < count && got == BLOCK; done += got) {
        int16_t block[BLOCK];
        got = chm_audio_read(clip->audio, block, count - done < BLOCK ? count - done : BLOCK);
        for (size_t i = 0; values && i < got; i++)
            values[done + i] = block[i];
    }
    clip->position += done;
    return done;
}

/* Checks the rest of the file too, so that a damaged one gets no verdict. */
static void cut(chm_job *job, chm_clip *clip)
{
    double rate = clip->input->sample_rate;
    bool longer = !clip->ended && pull(clip, NULL, 1) == 1;
    double seconds =
        clip->audio ? chm_audio_finish(clip->audio) : (double)clip->array->count / rate;
    if (longer)
        clip->note = chm_text(job, "cut to the first %.4g s of %.6g s; --hop N takes all of it",
                              (double)clip->input->count / rate, seconds);
    clip->ended = true;
}

static void cut_live(chm_job *job, chm_clip *clip)
{
    if (pull(clip, NULL, 1) == 1)
        clip->note = chm_text(job, "cut to the first %.4g s; --hop N takes all of it",
                              (double)clip->input->count / clip->input->sample_rate);
    clip->ended = true;
}

static void first_window(chm_job *job, chm_clip *clip)
{
    size_t count = clip->input->count;
    clip->window = chm_alloc(job, count, sizeof *clip->window);
    size_t length = pull(clip, clip->window, count);
    for (size_t i = length; i < count; i++)
        clip->window[i] = clip->window[i - length];
    clip->ended = length < count;
    if ((clip->hop == 0 && !clip->live) || clip->ended)
        cut(job, clip);
}

static bool slide(chm_job *job, chm_clip *clip)
{
    size_t count = clip->input->count;
    size_t fresh = clip->hop < count ? clip->hop : count;
    memmove(clip->window, clip->window + fresh, (count - fresh) * sizeof *clip->window);
    size_t got = pull(clip, NULL, clip->hop - fresh);
    if (got == clip->hop - fresh)
        got += pull(clip, clip->window + count - fresh, fresh);
    if (got == clip->hop)
        return true;
    if (got > 0)
        clip->note = chm_text(job, "no window covers its last %s", chm_counted(job, got, "sample"));
    if (clip->audio)
        chm_audio_finish(clip->audio);
    clip->ended = true;
    return false;
}

bool chm_clip_next(chm_job *job, chm_clip *clip, double *values)
{
    if (clip->window && clip->hop == 0 && !clip->ended)
        cut_live(job, clip);
    if (!clip->window)
        first_window(job, clip);
    else if (clip->ended || !slide(job, clip))
        return false;
    memcpy(values, clip->window, clip->input->count * sizeof *values);
    return true;
}

size_t chm_clip_read(chm_clip *clip, double *values, size_t count)
{
    return pull(clip, values, count);
}
