/* Proves that a mask fills what a selection erases. */
#ifndef CHM_MASK_FILLS_H
#define CHM_MASK_FILLS_H

#include "lib/compiler/ir/ir.h"

/* A score this far down has no weight, whatever it was. */
#define CHM_HOPELESS (-1000.0)

/* Whether `kept` holds truth values, and scale * `fill` is hopeless wherever it is 0. A fill that
 * is computed must also be 0 elsewhere. */
bool chm_fills_erased(chm_graph *graph, chm_tensor *kept, chm_tensor *fill, double scale);

#endif
