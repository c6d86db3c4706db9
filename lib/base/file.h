/* Whole files as bytes in memory. */
#ifndef CHM_FILE_H
#define CHM_FILE_H

#include <stdint.h>

#include "lib/base/job.h"

typedef struct chm_bytes {
    const uint8_t *data;
    size_t size;
} chm_bytes;

/* The bytes start on a 64-byte boundary, live as long as the job and are not followed by a 0. A
 * regular file is mapped, so only the parts in use take memory. Fails, with a message that starts
 * with the path, if the file cannot be read or has more than `limit` bytes. */
chm_bytes chm_read_file(chm_job *job, const char *path, size_t limit);

/* For a long file that is read from start to end. */
typedef struct chm_file {
    chm_bytes bytes;
    bool mapped;
} chm_file;

chm_file chm_open_file(chm_job *job, const char *path, size_t limit);

/* Gives back the memory of the parts that have been read. They stay readable. */
void chm_shed_pages(const chm_file *file);

/* Runs `work`; the message of a failure then starts with `path`. */
void chm_about_file(chm_job *job, const char *path, void (*work)(chm_job *, void *),
                    void *argument);

/* Reads a file and hands it to `parse`, whose failures then start with the path. */
void chm_parse_file(chm_job *job, const char *path, size_t limit,
                    void (*parse)(chm_job *, chm_bytes, void *), void *result);

#endif
