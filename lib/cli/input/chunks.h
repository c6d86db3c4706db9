/* Cuts recordings into the chunks of a chunked graph, and tells which of them give a result.
 * Result k needs `span` steps from step k * chunk on. */
#ifndef CHM_CHUNKS_H
#define CHM_CHUNKS_H

#include "lib/cli/input/sample_file.h"

typedef struct chm_chunker chm_chunker;

/* What is known of the latest chunk. */
typedef struct chm_chunk {
    bool starts; /* a signal */
    bool gives;  /* a result */
} chm_chunk;

/* Chunks will appear in `values`. With `joins`, all recordings are one signal. */
chm_chunker *chm_chunker_new(chm_job *job, const chm_signature *signature, double **values,
                             bool joins);

/* Opens a file for each input, for as long as `job` lasts. `last` says that no others follow. */
void chm_chunker_open(chm_chunker *chunker, chm_job *job, const char *const *paths,
                      chm_sample_file **files, chm_reading reading, bool last);

/* The results that those files will give, or 0 if that is not known yet. */
size_t chm_chunker_count(const chm_chunker *chunker);

/* False at their end. Fails if a signal ends with no result. */
bool chm_chunker_next(chm_chunker *chunker, chm_chunk *chunk);

/* About steps of theirs that went unused, or NULL. */
const char *chm_chunker_note(const chm_chunker *chunker);

#endif
