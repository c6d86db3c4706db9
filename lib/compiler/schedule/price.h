/* What a timed pipeline would take, without building it. */
#ifndef CHM_PRICE_H
#define CHM_PRICE_H

#include "lib/compiler/schedule/pipeline.h"

typedef struct chm_price {
    int64_t bytes; /* more than the tensors that are alive around it; may be negative */
    double work;   /* more than its instructions take whole, in MACs of a microcontroller */
} chm_price;

/* For a pipeline that runs `runs` times. False if no loop can hold it. */
bool chm_price_pipeline(const chm_pipeline *p, const chm_target *target, uint32_t runs,
                        chm_price *price);

#endif
