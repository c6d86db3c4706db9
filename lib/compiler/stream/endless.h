/* The chunked graph of a model that keeps the time axis.
 *
 * Each run computes the next units of every node, as far as its inputs allow. Until the signal has
 * come that far, they lie before its start and mean nothing. Units that the start affects are
 * computed apart, and latched into the history once. */
#ifndef CHM_ENDLESS_H
#define CHM_ENDLESS_H

#include "lib/compiler/stream/motion.h"

/* The first output that cannot be given step by step, or NULL. `motions` are endless. */
const chm_port *chm_output_without_time(const chm_motions *motions);

/* Of which a chunk must be. */
int64_t chm_endless_multiple(const chm_motions *motions);

/* Its `first_run` is the first that gives a result. */
chm_graph *chm_endless_graph(const chm_motions *motions, int64_t chunk);

#endif
