/* The steps that make a chunked graph, whether it slides or is endless. */
#ifndef CHM_ASSEMBLE_H
#define CHM_ASSEMBLE_H

#include "lib/compiler/stream/motion.h"

/* What the two do differently. Each is given its `plan`, and parts of the plain graph. */
typedef struct chm_assembler {
    void (*add_input)(const void *plan, size_t input);
    void (*add_node)(const void *plan, const chm_scan *scan);
    chm_tensor *(*result_of)(const void *plan, const chm_tensor *plain);
} chm_assembler;

/* A graph with the plain one's tensors, ports and states, and no nodes. */
chm_graph *chm_start_chunked(const chm_graph *plain);

/* Gives such a graph its nodes and results. */
void chm_assemble(chm_graph *graph, const chm_motions *motions, chm_assembler assembler,
                  const void *plan);

#endif
