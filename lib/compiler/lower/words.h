/* What the lowerings of ops that work on words (ops/core/words.h) share. */
#ifndef CHM_LOWER_WORDS_H
#define CHM_LOWER_WORDS_H

#include "lib/compiler/program/program.h"
#include "lib/compiler/quantise/factor.h"
#include "ops/core/walk.h"
#include "ops/core/words.h"

/* The finest scale for words that are to be narrowed to `format`: its own if it has 32 bits. */
double chm_word_scale(chm_format format);

/* From words of `word_scale` to `format`, within `clamp`. */
chm_narrowing chm_narrowing_to(chm_format format, double word_scale, chm_range clamp);

/* The least shift, from 0 to 62, that makes `scale` at least `wanted`. */
uint32_t chm_shift_up_to(double scale, double wanted);

/* The largest real magnitude that a format holds. */
double chm_format_reach(chm_format format);

/* The largest magnitude to allow for: a constant's own, even if infinite; an int32 tensor's range
 * with room to spare, or else the format's. */
double chm_tensor_reach(const chm_tensor *tensor);

/* A walk over `shape` in row-major order, with axes merged where both tensors allow. */
chm_walk chm_walk_over(const chm_shape *shape, const int64_t *const strides[2],
                       const int64_t starts[2]);

/* One constant element. */
chm_buffer *chm_stored_value(chm_program *program, chm_format format, double value);

/* Lets the planner overlay the output of an elementwise instruction of `lane_elements` to a lane on
 * operand 1. */
void chm_allow_overlay(chm_program *program, chm_instruction *instruction, uint32_t lane_elements);

#endif
