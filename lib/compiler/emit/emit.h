/* From a lowered program to a blob. */
#ifndef CHM_EMIT_H
#define CHM_EMIT_H

#include "lib/compiler/lower/program.h"

/* Places every buffer and scratch in the arena. Without `thorough`, the plan is valid but quickly
 * made, for a blob that is only measured. */
void chm_plan(chm_program *program, bool thorough);

typedef struct chm_entry {
    const char *key;
    const char *value;
} chm_entry;

typedef struct chm_metadata {
    chm_texts labels;
    chm_entry *entries;
    size_t count;
} chm_metadata;

/* What the blob records of the options and of the plan. */
chm_metadata chm_metadata_of(const chm_program *program, const chm_compile_options *options);

/* The blob of a planned program, owned by `job`. */
const chm_header *chm_write_blob(chm_job *job, const chm_program *program,
                                 const chm_metadata *metadata);

#endif
