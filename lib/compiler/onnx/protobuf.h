/* The Protocol Buffers wire format. Every function fails on bytes that break it. */
#ifndef CHM_PROTOBUF_H
#define CHM_PROTOBUF_H

#include "lib/base/file.h"

typedef enum chm_wire {
    CHM_WIRE_VARINT = 0,
    CHM_WIRE_64 = 1,
    CHM_WIRE_BYTES = 2,
    CHM_WIRE_32 = 5
} chm_wire;

typedef struct chm_field {
    uint64_t number;
    chm_wire wire;
    uint64_t bits;   /* the value, unless it is bytes */
    chm_bytes bytes; /* text, a message or packed numbers; otherwise empty */
} chm_field;

/* Takes the first field off `message`. False when none is left. */
bool chm_next_field(chm_job *job, chm_bytes *message, chm_field *field);

/* The last field with this number; all zero if there is none. */
chm_field chm_find_field(chm_job *job, chm_bytes message, uint64_t number);

/* A copy that ends in a 0, with control characters replaced so that it can be printed. */
char *chm_field_text(chm_job *job, chm_field field);

/* The elements of a repeated field, packed or not: varints as int64, 32 bits as a float, or 64 bits
 * as a double. Fails if there are more than `limit`. */
double *chm_repeated_numbers(chm_job *job, chm_bytes message, uint64_t number, chm_wire element,
                             size_t limit, size_t *count);

#endif
