/* Reads FlatBuffers in place. Every access is checked, and one outside the file fails the job. */
#ifndef CHM_FLATBUFFER_H
#define CHM_FLATBUFFER_H

#include "lib/base/job.h"

#include <stdint.h>

typedef struct chm_flat_file {
    chm_job *job;
    const uint8_t *bytes;
    size_t size;
} chm_flat_file;

/* An absent table has `at` 0, and all of its fields are absent. */
typedef struct chm_flat_table {
    const chm_flat_file *file;
    size_t at;
} chm_flat_table;

/* An absent vector is empty. */
typedef struct chm_flat_vector {
    const chm_flat_file *file;
    size_t at;
    size_t count;
    size_t width; /* of an element, in bytes */
} chm_flat_vector;

chm_flat_table chm_flat_root(const chm_flat_file *file);

/* Fields, by their position in the schema. Integers are signed, of 1 to 8 bytes. */
int64_t chm_flat_integer(chm_flat_table table, int field, size_t width, int64_t otherwise);
float chm_flat_float(chm_flat_table table, int field);
chm_flat_table chm_flat_child(chm_flat_table table, int field);
chm_flat_vector chm_flat_array(chm_flat_table table, int field, size_t width);
/* A copy, cut short if it is absurdly long; "" when absent. */
const char *chm_flat_text(chm_flat_table table, int field);

/* Bytes at a position counted from the start of the file. */
chm_flat_vector chm_flat_span(const chm_flat_file *file, uint64_t at, uint64_t count);

int64_t chm_flat_integer_at(chm_flat_vector vector, size_t index);
float chm_flat_float_at(chm_flat_vector vector, size_t index);
chm_flat_table chm_flat_child_at(chm_flat_vector vector, size_t index);

#endif
