/* Times a blob's nodes on this machine. */
#ifndef BENCH_NODE_TIMES_H
#define BENCH_NODE_TIMES_H

#include "lib/base/job.h"
#include "lib/runtime/blob.h"

/* A line for each node: its row of the table of speeds, its runs, the least picoseconds of one, and
 * the counts of its chm_workload. With `warm`, a node is run just before it is timed, which puts
 * its input in the cache as the layer before it in a model would. */
void print_node_times(chm_job *job, const chm_header *blob, size_t size, bool warm);

#endif
