/* An array of numbers as a file stores it, read in place. */
#ifndef CHM_ARRAY_H
#define CHM_ARRAY_H

#include "lib/base/file.h"
#include "lib/base/limits.h"

/* As NumPy spells it: "f4" is kind 'f' and size 4. The kinds are 'f', 'i', 'u' and 'b'. */
typedef struct chm_element {
    char kind;
    size_t size;
} chm_element;

typedef struct chm_array {
    const uint8_t *data;
    chm_element element;
    bool big_endian;
    bool fortran_order; /* the first axis varies fastest in `data` */
    int rank;
    size_t shape[CHM_MAX_RANK];
    size_t count;
} chm_array;

bool chm_is_element(chm_element element);
bool chm_host_is_big_endian(void);

/* Elements `first` to `first + count - 1`, counted in row-major order whatever the file's is. */
void chm_array_read(const chm_array *array, size_t first, size_t count, double *values);

/* Little-endian int32 values with no header, as one axis. */
chm_array chm_parse_raw_int32(chm_job *job, const void *bytes, size_t size);

/* Stores values as little-endian elements of at most 8 bytes. Whole types round and saturate. */
void chm_store_elements(chm_element element, const double *values, size_t count, uint8_t *bytes);

#endif
