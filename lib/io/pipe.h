/* A stream that is read once, as its bytes arrive. No call waits for more than it was asked for.
 * Failures do not name the stream: the caller does. */
#ifndef CHM_PIPE_H
#define CHM_PIPE_H

#include "lib/base/file.h"

enum {
    CHM_MOST_PEEKED = 16
};

/* Set the first two fields, and zero the rest. */
typedef struct chm_pipe_reader {
    chm_job *job;
    FILE *stream;
    uint8_t peeked[CHM_MOST_PEEKED];
    size_t peeked_count;
} chm_pipe_reader;

/* These three give fewer than `count` bytes only at the end. The first leaves them to be read. */
chm_bytes chm_pipe_peek(chm_pipe_reader *pipe, size_t count);
size_t chm_pipe_read(chm_pipe_reader *pipe, uint8_t *bytes, size_t count);
uint64_t chm_pipe_skip(chm_pipe_reader *pipe, uint64_t count);

/* All that is left, on a 64-byte boundary. */
chm_bytes chm_pipe_rest(chm_pipe_reader *pipe);

#endif
