/* Where the samples of an input lie in a file's array. */
#ifndef CHM_LAYOUT_H
#define CHM_LAYOUT_H

#include "lib/cli/graph/signature.h"
#include "lib/cli/input/steps.h"

/* A view of an array's elements, counted in row-major order, without its axes of length 1. */
typedef struct chm_region {
    size_t first;
    int rank;
    size_t dims[CHM_MAX_RANK];
    size_t strides[CHM_MAX_RANK];
} chm_region;

typedef struct chm_layout {
    size_t samples;
    size_t stride; /* elements from one sample to the next */
    chm_region sample;
    const char *note; /* about numbers that go unused, or NULL */
} chm_layout;

typedef enum chm_array_source {
    CHM_FROM_NPY,
    CHM_FROM_TABLE,   /* channels may be rows or columns */
    CHM_FROM_COLUMNS, /* the same, but the user chose the columns, so none is left out */
    CHM_FROM_RAW,     /* no shape of its own */
} chm_array_source;

/* With a `hop`, a longer recording gives windows. Fails if the array does not suit the input; for a
 * table, the message ends with `columns`. */
chm_layout chm_find_layout(chm_job *job, const chm_array *array, chm_array_source source,
                           const chm_slot *input, size_t hop, const char *columns);

void chm_read_sample(const chm_array *array, const chm_layout *layout, size_t index,
                     double *values);

/* For a chunked graph: each "sample" is a whole recording, which is like `window` but for its
 * length on `axis`. */
chm_layout chm_find_recordings(chm_job *job, const chm_array *array, chm_array_source source,
                               const chm_slot *window, size_t axis, const char *columns);

size_t chm_region_count(const chm_region *region);

/* Fills `steps` with those of a recording from `first` on, of which it must have enough. */
void chm_read_steps(const chm_array *array, const chm_layout *layout, size_t index, size_t first,
                    chm_steps steps);

/* Whether the input has an axis that a table of two columns could fill. */
bool chm_takes_pairs(const chm_slot *input);

#endif
