/* The loop of GATE. */
#ifndef CHM_GATE_KERNELS_H
#define CHM_GATE_KERNELS_H

#include "ops/elementwise/gate.h"

/* `count` elements, each with a gain of its own. `y` may be exactly `x`. */
typedef struct chm_gating {
    int8_t *y;
    const int8_t *x;
    const int16_t *gains;
    size_t count;
    uint32_t y_size;
    uint32_t x_size;
} chm_gating;

typedef struct chm_gating_kernels {
    void (*multiply)(const chm_gating *run, const chm_gate_rule *rule);
} chm_gating_kernels;

/* In portable C, from element `first`. */
void chm_gate_rest(const chm_gating *run, const chm_gate_rule *rule, size_t first);

extern const chm_gating_kernels chm_gating_portable;

#endif
