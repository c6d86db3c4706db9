/* A blob as C source, for a firmware project. */
#ifndef CHM_C_SOURCE_H
#define CHM_C_SOURCE_H

#include "lib/base/texts.h"
#include "lib/compiler/emit/draft.h"
#include "lib/runtime/blob.h"

typedef struct chm_c_graph {
    const chm_header *blob; /* verified */
    const char *name;       /* what the symbols start with */
    chm_texts spare_ops;    /* names of ops to link besides its own */
} chm_c_graph;

/* A blob's file name without its extension, made into an identifier. */
const char *chm_c_name(chm_job *job, const char *file_name);
char *chm_in_capitals(chm_job *job, const char *name);

/* Such as net_input_0. */
const char *chm_c_port_name(chm_job *job, const chm_c_graph *graph, uint32_t port);

/* The names of the ops to link, each once. */
chm_texts chm_c_ops(chm_job *job, const chm_c_graph *graph);

/* The sizes of the blob and the arena, and each input's and output's size and format. */
void chm_write_c_header(chm_draft *file, const chm_c_graph *graph);

/* The blob, and the list of its ops. `header` is the name of the file above. */
void chm_write_c_source(chm_draft *file, const chm_c_graph *graph, const char *header);

#endif
