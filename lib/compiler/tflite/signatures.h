/* Signatures: which subgraph to import, and the names and order of its inputs and outputs. */
#ifndef CHM_TFL_SIGNATURES_H
#define CHM_TFL_SIGNATURES_H

#include "lib/compiler/tflite/importer.h"

typedef struct chm_tfl_port {
    size_t tensor;
    const char *name;
    const char *alias; /* its other name, or NULL */
} chm_tfl_port;

typedef struct chm_tfl_ports {
    chm_tfl_port *items;
    size_t count;
} chm_tfl_ports;

typedef struct chm_tfl_interface {
    chm_tfl_ports inputs;
    chm_tfl_ports outputs;
} chm_tfl_interface;

/* The one called `name`, or with NULL that of the first subgraph. It may be an absent table. */
chm_flat_table chm_tfl_find_signature(chm_graph *graph, chm_flat_vector signatures,
                                      const char *name);
size_t chm_tfl_signature_subgraph(chm_flat_table signature);

chm_tfl_interface chm_tfl_interface_of(const chm_tfl_subgraph *subgraph, chm_flat_table signature,
                                       const chm_source_options *options);

#endif
