/* The samples that one file holds for one input, as real values. Failures start with the path. */
#ifndef CHM_SAMPLE_FILE_H
#define CHM_SAMPLE_FILE_H

#include "lib/cli/graph/signature.h"
#include "lib/cli/input/piped.h"
#include "lib/cli/input/steps.h"

typedef struct chm_reading {
    size_t hop;        /* 0 for none */
    size_t spare_hop;  /* for an array that is too long to be read without one */
    size_t clip_hop;   /* for audio, if there is no `hop` */
    double scale;      /* 0 for none; otherwise no number is raw */
    chm_texts columns; /* of a table, by name or number; none for all */
    chm_piped *piped;  /* NULL unless a path is "-" */
} chm_reading;

typedef struct chm_sample_file chm_sample_file;

chm_sample_file *chm_sample_file_open(chm_job *job, const char *path, const chm_slot *input,
                                      chm_reading reading);

/* 0 if that is known only at the end. */
size_t chm_sample_file_count(const chm_sample_file *file);

/* False at the end. */
bool chm_sample_file_next(chm_sample_file *file, double *values);

/* ---- Instead, for a chunked graph: whole recordings, like `window` but of any length ---- */

chm_sample_file *chm_recording_file_open(chm_job *job, const char *path, const chm_slot *window,
                                         size_t axis, chm_reading reading);

/* How many it holds, and the steps of each; the latter is 0 if that is known only at the end. */
size_t chm_recording_count(const chm_sample_file *file);
size_t chm_recording_length(const chm_sample_file *file);

/* Reads the next `steps->length` steps, and lowers that if a recording ends first. The call after
 * that starts the next recording. */
void chm_recording_read(chm_sample_file *file, chm_steps *steps);

/* ---- For both ---- */

/* What the user should know. Call it once, at the end. */
chm_texts chm_sample_file_warnings(chm_sample_file *file);

/* Reads what is left of a pipe, so that the program that writes it does not fail. */
void chm_sample_file_drain(chm_sample_file *file);

/* Whether a file of this name, found in a folder, is meant for the input. */
bool chm_suits_input(const char *path, const chm_slot *input);

#endif
