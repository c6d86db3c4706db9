/* What the back ends that descend from NEON keep of its attention. */
#ifndef CHM_ATTENTION_NEON_H
#define CHM_ATTENTION_NEON_H

#include "ops/conv/conv_kernels.h"
#include "ops/kernels/arm128/attention_arm128.h"

void chm_score_neon(const chm_tile *given);

/* `mix`, by a convolution's `multiply`. */
void chm_mix_with_neon(const chm_tile *tile, chm_block_kernel *multiply);

#endif
