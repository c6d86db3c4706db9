/* From a planned program to a blob. */
#ifndef CHM_WRITE_H
#define CHM_WRITE_H

#include "lib/compiler/compile.h"
#include "lib/compiler/program/program.h"

typedef struct chm_entry {
    const char *key;
    const char *value;
} chm_entry;

typedef struct chm_metadata {
    chm_texts labels;
    chm_entry *entries;
    size_t count;
    /* Without the names of nodes and inner tensors, and with all that can be shared stored once. */
    bool trimmed;
} chm_metadata;

/* What the blob records of the options and of the plan. */
chm_metadata chm_metadata_of(const chm_program *program, const chm_compile_options *options);

/* The blob of a planned program, owned by `job`. */
const chm_header *chm_write_blob(chm_job *job, const chm_program *program,
                                 const chm_metadata *metadata);

bool chm_has_op(const chm_header *blob, uint32_t op);

#endif
