/* Kernels for cores that have one multiplier and no vectors: RV32 with the M extension, and Arm's
 * Thumb-1. Neither may load a word from an unaligned address. */
#ifndef CHM_SCALAR_H
#define CHM_SCALAR_H

#include "ops/conv/conv_kernels.h"

#if CHM_ANY_SCALAR
/* For an aligned word of memory that holds bytes. */
typedef uint32_t __attribute__((may_alias)) chm_scalar_word;

/* Has a value computed by here, in a register. GCC would otherwise start all the loads and products
 * of an unrolled loop at once, and run out of registers. */
CHM_INLINE uint32_t chm_settled(uint32_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

void chm_copy_runs_scalar(const chm_runs *runs);
void chm_finish_scalar(const chm_block *block);

/* As `slide`, for 3x3 windows. False if it declines the block. */
bool chm_slide_3x3_rv32(const chm_block *block);
#endif

#endif
