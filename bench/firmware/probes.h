#ifndef BENCH_PROBES_H
#define BENCH_PROBES_H

#include "lib/compiler/ir/ir.h"

/* Unconnected probes of each kind, whose sizes are drawn with this seed. A `growth` of 1 suits
 * a microcontroller. */
const chm_graph *probe_graph(chm_job *job, unsigned seed, double growth);

/* A chain of layers, which can run in strips or in chunks. */
const chm_graph *probe_chain(chm_job *job, unsigned seed);

#endif
