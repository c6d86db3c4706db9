/* Only the product with the values gains from dot products. */
#include "ops/conv/variants.h"
#include "ops/kernels/neon/attention_neon.h"

#if CHM_ARM64
static void attention_mix_neondot(const chm_tile *tile)
{
    chm_mix_with_neon(tile, chm_conv_neondot.multiply);
}

const chm_attention_kernels chm_attention_neondot = {
    chm_rotate_arm128, chm_score_neon,        chm_pack_values_arm128,
    chm_weigh_arm128,  attention_mix_neondot, chm_answer_arm128,
};
#endif
