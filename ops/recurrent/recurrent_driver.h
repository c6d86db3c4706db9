/* What RECURRENT and PACKED_RECURRENT share: all but how the weights are read. */
#ifndef CHM_RECURRENT_DRIVER_H
#define CHM_RECURRENT_DRIVER_H

#include "ops/recurrent/recurrent_kernels.h"

typedef struct chm_recurrent_layer chm_recurrent_layer;

/* Adds the products of v with the weights of `count` gates, from gate `first`. */
typedef void chm_gate_product(const chm_recurrent_layer *l, int32_t *sums, uint32_t first,
                              uint32_t count);

/* Scratch holds arrays of one padded row each: h, c (a GRU's temporary), the sums of each gate,
 * and the int16 vector that the weights multiply. */
struct chm_recurrent_layer {
    chm_recurrent_params p;
    const chm_call *call;
    chm_gate_product *multiply;
    const chm_recurrent_kernels *kernels;
    uint32_t gates;
    size_t padded;
    int32_t *h;
    int32_t *c;
    int32_t *sums;
    int16_t *v;
};

bool chm_check_recurrent(const chm_call *call, chm_work *work);
void chm_run_cells(const chm_call *call, chm_gate_product *multiply, uint32_t first, uint32_t end);

#endif
