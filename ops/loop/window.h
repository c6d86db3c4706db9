/* A window of `bytes` that moves along a tensor of `length` bytes. On trip t, its byte k stands for
 * the tensor's byte start + t * advance + k. It may reach past either end. */
#ifndef CHM_LOOP_WINDOW_H
#define CHM_LOOP_WINDOW_H

#include "ops/core/op.h"

typedef struct chm_moving_window {
    uint32_t bytes;
    int32_t start;
    uint32_t advance;
    uint32_t length;
} chm_moving_window;

/* The window's bytes `first` to `end` - 1 are inside the tensor, from its byte `place`. */
typedef struct chm_inside {
    uint32_t first;
    uint32_t end;
    uint32_t place;
} chm_inside;

static inline bool chm_moving_window_valid(const chm_moving_window *w)
{
    return w->bytes > 0 && w->bytes < CHM_TOO_LARGE && w->length < CHM_TOO_LARGE &&
           w->start > -(int32_t)CHM_TOO_LARGE && w->start < (int32_t)CHM_TOO_LARGE;
}

/* On any trip, first <= end <= bytes and place + end - first <= length. */
static inline chm_inside chm_inside_of(const chm_moving_window *w, uint32_t trip)
{
    int64_t start = w->start + (int64_t)trip * w->advance;
    return (chm_inside){(uint32_t)chm_clamp64(-start, 0, (int32_t)w->bytes),
                        (uint32_t)chm_clamp64(w->length - start, 0, (int32_t)w->bytes),
                        (uint32_t)chm_clamp64(start, 0, (int32_t)w->length)};
}

#endif
