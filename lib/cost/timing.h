/* The cycles that one op takes. */
#ifndef CHM_COST_TIMING_H
#define CHM_COST_TIMING_H

#include "chimera/cost.h"
#include "lib/cost/demand.h"

/* All that is fitted: one constant for each category of cycles, in hundredths. */
typedef struct chm_calibration {
    uint32_t instruction; /* cycles for an ALU instruction */
    uint32_t word;        /* cycles to move 4 bytes into or out of a PE */
    uint32_t dot;         /* cycles to start and finish a dot product */
    uint32_t ocm;         /* cycles waited for each that the OCM's port is busy */
    uint32_t external;    /* the same for external memory; at least 100 */
} chm_calibration;

typedef struct chm_flow {
    uint64_t loaded;
    uint64_t stored;
} chm_flow;

/* Bytes between external memory and the OCM, for one op. */
typedef struct chm_traffic {
    chm_flow awaited;         /* constants, and spills, which have no room to wait in */
    chm_flow streamed;        /* inputs, outputs and state, which move while the array works */
    uint64_t spilled_weights; /* awaited again for each tile after the first */
} chm_traffic;

/* The bytes of LRM below which the op cannot be tiled. */
uint64_t chm_least_lrm(const chm_demand *demand);

/* The cycles, traffic and LRM of the op's best tiling. It must have one. */
chimera_cost chm_time_op(const chm_demand *demand, const chm_traffic *traffic,
                         const chimera_hardware *hardware, const chm_calibration *calibration);

/* Sets `total` from the categories. */
void chm_add_up(chimera_cost *cost);

uint64_t chm_pe_count(const chimera_hardware *hardware);

#endif
