/* From an array of any strides to an input's stored values, by the command line's arithmetic. */
#ifndef CHM_VALUES_H
#define CHM_VALUES_H

#include "lib/cli/graph/signature.h"

enum {
    CHM_PY_MAX_RANK = CHM_MAX_RANK + 1
};

/* Goes through an array in row-major order. Set all but `place`, and zero that. */
typedef struct chm_py_reader {
    const char *at;
    chm_element element; /* f4, f8, u1, i1, i2, i4 or i8, in this machine's byte order */
    double zero;         /* real = (number - zero) * factor */
    double factor;
    int rank; /* at least 1 */
    size_t dims[CHM_PY_MAX_RANK];
    ptrdiff_t strides[CHM_PY_MAX_RANK]; /* in bytes */
    size_t place[CHM_PY_MAX_RANK];
} chm_py_reader;

bool chm_py_can_read(chm_element element);

/* Stores the next sample, and adds its values that saturate to `*saturated`. False on a NaN. */
bool chm_py_store_sample(chm_py_reader *reader, const chm_slot *input, void *stored,
                         size_t *saturated);

/* The values of an output that are at the limits of its --output-type. */
size_t chm_py_count_saturated(const chm_slot *output, const void *stored);

#endif
