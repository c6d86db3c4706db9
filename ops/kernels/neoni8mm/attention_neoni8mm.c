/* Only the product with the values gains from matrix products. */
#include "ops/conv/variants.h"
#include "ops/kernels/neon/attention_neon.h"

#if CHM_ARM64_I8MM
static void attention_mix_neoni8mm(const chm_tile *tile)
{
    chm_mix_with_neon(tile, chm_conv_neoni8mm.multiply);
}

const chm_attention_kernels chm_attention_neoni8mm = {
    chm_rotate_arm128, chm_score_neon,         chm_pack_values_arm128,
    chm_weigh_arm128,  attention_mix_neoni8mm, chm_answer_arm128,
};
#endif
