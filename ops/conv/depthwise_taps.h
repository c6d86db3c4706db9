/* For depthwise kernels that take a window inside the image as a flat list of taps. */
#ifndef CHM_DEPTHWISE_TAPS_H
#define CHM_DEPTHWISE_TAPS_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_MOST_TAPS = 32
};

typedef struct chm_taps {
    size_t count;                  /* 0 if there are too many */
    size_t offsets[CHM_MOST_TAPS]; /* in elements from the window's first, column by column */
    uint32_t room[2];              /* a window is inside if it starts before these */
} chm_taps;

static inline void chm_list_taps(chm_taps *taps, const chm_conv_params *p)
{
    taps->count = p->size[0] * p->size[1] <= CHM_MOST_TAPS ? p->size[0] * p->size[1] : 0;
    for (int axis = 0; axis < 2; axis++) {
        uint32_t reach = (p->size[axis] - 1) * p->dilation[axis];
        taps->room[axis] = taps->count && reach < p->in[axis] ? p->in[axis] - reach : 0;
    }
    size_t *offset = taps->offsets;
    for (size_t column = 0; taps->count && column < p->size[1]; column++)
        for (size_t row = 0; row < p->size[0]; row++)
            *offset++ = (row * p->dilation[0] * p->in[1] + column * p->dilation[1]) * p->channels;
}

#endif
