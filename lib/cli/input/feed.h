/* The samples that the files and folders of a command line hold for a graph, one at a time. */
#ifndef CHM_FEED_H
#define CHM_FEED_H

#include "lib/cli/command.h"
#include "lib/cli/graph/signature.h"
#include "lib/compiler/compile.h"

/* What one run takes: for a chunked graph, a chunk. Valid until the next is read, except `file`,
 * which lasts. */
typedef struct chm_sample {
    const char *file; /* of the first input, or a chunked graph's signal */
    size_t index;     /* within the file */
    size_t of;        /* the samples in the file, or 0 if that is not known yet */
    const double *const *inputs;
    bool resets;   /* the graph's state, before it runs */
    bool warms_up; /* it gives no result, and does not count as one of the file's samples */
} chm_sample;

typedef struct chm_feed chm_feed;

/* `words` are files, folders, "-" or NAME=FILE. Follows --hop, --scale, --columns and --stream. */
chm_feed *chm_feed_open(chm_cli *cli, const chm_signature *signature, chm_texts words);

/* For a chunked graph, but of whole windows that do not overlap, each after a reset. */
chm_feed *chm_feed_open_windows(chm_cli *cli, const chm_signature *signature, chm_texts words);

/* Has it take clips window by window, `hop` samples apart, where it would cut them. */
void chm_feed_walk_clips(chm_feed *feed, size_t hop);

/* False at the end. A file that cannot be read is reported and makes the exit status a failure,
 * but does not stop the rest. */
bool chm_feed_next(chm_feed *feed, chm_sample *sample);

/* Whether it reads standard input, whose results someone may be waiting for. */
bool chm_feed_is_piped(const chm_feed *feed);

/* Shows how far the feed has come. */
void chm_feed_progress(const chm_feed *feed, const char *stage);

/* The file's path, with the index if it has several samples, padded to line up with the others. */
const char *chm_sample_title(chm_job *job, const chm_feed *feed, const chm_sample *sample);

/* Reads the feed through once, and fails if any file is bad. */
chm_samples chm_feed_as_calibration(chm_feed *feed);

#endif
