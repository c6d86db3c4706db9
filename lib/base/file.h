/* Whole files as bytes in memory. */
#ifndef CHM_FILE_H
#define CHM_FILE_H

#include <stdint.h>
#include <stdio.h>

#include "lib/base/job.h"

typedef struct chm_bytes {
    const uint8_t *data;
    size_t size;
} chm_bytes;

/* A copy, which starts on a 64-byte boundary and lives as long as the job. The path is noted among
 * the job's inputs. Fails, with a message that starts with the path, if the file cannot be read or
 * has more than `limit` bytes. */
chm_bytes chm_read_file(chm_job *job, const char *path, size_t limit);

/* For a long file that is read from start to end. A regular file is mapped, so only the parts in
 * use take memory. If it shrinks, its lost bytes read as 0 or raise SIGBUS. */
typedef struct chm_file {
    chm_bytes bytes;
    FILE *stream; /* of a mapped file, otherwise NULL */
} chm_file;

chm_file chm_open_file(chm_job *job, const char *path, size_t limit);

#define CHM_FILE_SHRANK "it shrank while it was being read; wait until it is written"

bool chm_has_shrunk(const chm_file *file);

/* Gives back the memory of the parts that have been read. They stay readable. */
void chm_shed_pages(const chm_file *file);

/* Runs `work`; the message of a failure then starts with `path`. */
void chm_about_file(chm_job *job, const char *path, void (*work)(chm_job *, void *),
                    void *argument);

/* Reads a file and hands it to `parse`, whose failures then start with the path. */
void chm_parse_file(chm_job *job, const char *path, size_t limit,
                    void (*parse)(chm_job *, chm_bytes, void *), void *result);

#endif
