/* NumPy's .npy files, versions 1 to 3. */
#ifndef CHM_NPY_H
#define CHM_NPY_H

#include "lib/io/array.h"

bool chm_is_npy(const void *bytes, size_t size);

/* The array refers to `bytes`. */
chm_array chm_parse_npy(chm_job *job, const void *bytes, size_t size);

enum {
    CHM_NPY_HEADER_BYTES = 256
};

/* The header for little-endian elements in row-major order, of rank up to CHM_MAX_RANK + 1. Its
 * size is fixed, so that a writer can fill it in once it knows the number of samples. */
void chm_npy_header(chm_element element, int rank, const size_t *shape,
                    char header[CHM_NPY_HEADER_BYTES]);

#endif
