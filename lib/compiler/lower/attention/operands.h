/* What the lowerings of the attention ops share. */
#ifndef CHM_ATTENTION_OPERANDS_H
#define CHM_ATTENTION_OPERANDS_H

#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "ops/attention/attention.h"

enum {
    CHM_LOWEST_MASK = -(3 << 29) /* that an op can add to a score without overflow */
};

chm_heads chm_heads_of(const chm_attention *a, bool full_tiles);

/* Sets both RoPE operands, with 1 stored as `one`. */
void chm_set_rope(chm_program *program, const chm_node *node, chimera_type type, double one,
                  chm_buffer **operands);

/* NULL gives NULL. */
chm_buffer *chm_mask_in_octaves(chm_program *program, const chm_tensor *mask, int fraction_bits,
                                double lowest);

/* A tensor's own format if that is int8 or `widest`; otherwise one of that type. */
chm_format chm_narrowed_format(const chm_tensor *tensor, chimera_type widest);

/* The quanta in a probability of 1, if the 8-bit op can round as the source does; otherwise 0. */
double chm_weight_levels(const chm_attention *a);

/* One for each op. The first two return NULL, having added nothing, if theirs cannot serve. */
chm_instruction *chm_lower_narrow_attention(chm_program *program, const chm_node *node);
chm_instruction *chm_lower_precise_attention(chm_program *program, const chm_node *node);
chm_instruction *chm_lower_wide_attention(chm_program *program, const chm_node *node);

#endif
