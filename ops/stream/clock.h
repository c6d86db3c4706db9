/* CLOCK counts the runs of a chunked graph since its reset, and describes the graph. It is the
 * first node.
 *
 * Its one operand, which is written, is an int32 in the state. Taken as unsigned, it goes up by 1
 * until it is 2^32 - 1, and then stays. A run gives a result if the count is above `warm_up`. */
#ifndef CHM_CLOCK_H
#define CHM_CLOCK_H

#include "ops/core/op.h"

/* Format: there is one lane of one step. Sizes are in steps of the signal, and are under 2^30.
 * Running ignores them all. */
typedef struct chm_clock_params {
    uint32_t warm_up; /* runs that give no result */
    uint32_t chunk;   /* at least 1 */
    uint32_t input;   /* the first that takes the signal, and its time axis */
    uint32_t axis;
    uint32_t window;     /* the plain graph's length there */
    uint32_t span;       /* result k needs this many steps from step k * chunk on */
    uint32_t delay;      /* from the last step that a result stands for to the end of its run */
    uint32_t keeps_time; /* 1 if a result is the next steps of the output, 0 if it is a window's */
} chm_clock_params;

CHIMERA_API extern const chimera_op chimera_op_clock;

#endif
