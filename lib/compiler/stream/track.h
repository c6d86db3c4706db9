/* How tensors move when the graph's input slides along a signal. */
#ifndef CHM_TRACK_H
#define CHM_TRACK_H

#include "lib/compiler/ir/ir.h"
#include "lib/compiler/quotients.h"

/* `first` to `end` - 1. */
typedef struct chm_extent {
    int64_t first;
    int64_t end;
} chm_extent;

static inline int64_t chm_length_of(chm_extent extent)
{
    return chm_most(extent.end - extent.first, 0);
}

static inline chm_extent chm_common(chm_extent a, chm_extent b)
{
    return (chm_extent){chm_most(a.first, b.first), chm_least(a.end, b.end)};
}

/* The least that holds both. An empty one counts for nothing. */
static inline chm_extent chm_covering(chm_extent a, chm_extent b)
{
    if (!chm_length_of(a) || !chm_length_of(b))
        return chm_length_of(a) ? a : b;
    return (chm_extent){chm_least(a.first, b.first), chm_most(a.end, b.end)};
}

static inline chm_extent chm_shifted(chm_extent extent, int64_t by)
{
    return (chm_extent){extent.first + by, extent.end + by};
}

typedef enum chm_motion {
    CHM_FIXED,   /* it does not depend on the signal */
    CHM_MOVING,  /* it has a time axis */
    CHM_EXCERPT, /* a few steps picked from one that has */
    CHM_LATEST,  /* the state of a recurrent layer after its latest step */
    CHM_WHOLE    /* it depends on the window as a whole */
} chm_motion;

/* Whatever its shape, a tensor is `rows` rows along which time runs. Places along them are in
 * elements. A tensor that does not move is one row. */
typedef struct chm_track {
    chm_motion motion;
    int64_t rows;
    int64_t length;
    int64_t grain; /* elements that stand for one moment */
    /* It moves by `elements` for so many `steps` of the signal. */
    int64_t elements;
    int64_t steps;
    int64_t multiple;  /* of which a chunk must be, for the strides so far */
    chm_extent steady; /* what the window's edges do not affect */
    double lead;       /* the steps of the signal that its first moment needs */
} chm_track;

static inline int64_t chm_advance_of(const chm_track *track, int64_t chunk)
{
    return chunk / track->steps * track->elements;
}

/* The axis of a shape along which `rows` rows run, or -1 if they end within one. */
static inline int chm_time_axis(const chm_shape *shape, int64_t rows)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > 1 && (int64_t)chm_span(shape, 0, axis) == rows)
            return axis;
    return -1;
}

#endif
