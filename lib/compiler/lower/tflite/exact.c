/* Nodes that must give the bits of TFLite's reference kernels. */
#include "lib/compiler/lower/tflite/exact.h"

#include "lib/compiler/lower/lower.h"
#include "ops/reduce/reduce.h"
#include "ops/tflite/tflite_binary.h"
#include "ops/tflite/tflite_fixed.h"
#include "ops/tflite/tflite_softmax.h"

chm_buffer *chm_exact_input(chm_program *program, const chm_tensor *tensor)
{
    return chm_buffer_as(program, tensor, chm_exact_format(tensor));
}

chm_buffer *chm_exact_output(chm_program *program, const chm_tensor *tensor)
{
    if (chm_same_format(tensor->format, chm_exact_format(tensor)))
        return chm_buffer_of(program, tensor);
    return chm_temporary(program, chm_exact_format(tensor), chm_count(tensor));
}

/* ---- Arithmetic ---- */

static void add_binary(chm_program *program, chm_buffer *to, chm_range clamp,
                       const chm_tflite_rule *rule, const chm_term *terms)
{
    chm_tflite_binary_params params = {chm_broadcast_walk(terms),
                                       {terms[0].format.zero, terms[1].format.zero},
                                       *rule,
                                       chm_narrowing_to(to->format, to->format.scale, clamp)};
    chm_buffer *operands[] = {to, terms[0].buffer, terms[1].buffer};
    chm_instruction *instruction =
        chm_add_instruction(program, CHM_OP_TFLITE_BINARY, &params, sizeof params, operands, 3);
    for (int i = 0; i < 2; i++)
        instruction->in_place |= (unsigned)(terms[i].buffer->count == to->count) << (i + 1);
}

void chm_lower_tflite_binary(chm_program *program, const chm_node *node)
{
    chm_term terms[2];
    for (int i = 0; i < 2; i++) {
        terms[i] = chm_term_of(chm_exact_input(program, node->inputs[i]), 1);
        terms[i].shape = node->inputs[i]->shape;
    }
    chm_buffer *to = chm_exact_output(program, node->outputs[0]);
    chm_add_params sum = {.count = (uint32_t)to->count};
    if (chm_tflite_add_rule(program->job, node, &sum.rule)) {
        chm_buffer *operands[] = {to, terms[0].buffer, terms[1].buffer};
        chm_add_instruction(program, CHM_OP_ADD, &sum, sizeof sum, operands, 3)->in_place = 3U << 1;
    } else {
        add_binary(program, to, node->clamp, node->as.tflite_rule, terms);
    }
    chm_deliver(program, node->outputs[0], to);
}

/* TFLite divides the multiplier by the count, keeping what bits it can, and truncates. */
static chm_factor mean_factor(chm_factor factor, uint32_t count)
{
    const uint32_t shift = chm_min(chm_bit_length(count) - 1, 62 - factor.shift);
    return (chm_factor){(int32_t)(((int64_t)factor.multiplier << shift) / count),
                        factor.shift + shift};
}

void chm_lower_tflite_sum(chm_program *program, const chm_node *node)
{
    const chm_shape *shape = &node->inputs[0]->shape;
    const chm_reduce *reduce = &node->as.reduce;
    chm_buffer *from = chm_exact_input(program, node->inputs[0]);
    chm_buffer *to = chm_exact_output(program, node->outputs[0]);
    chm_buffer *sums = chm_temporary(program, CHM_WHOLE_NUMBERS, to->count);
    const chm_reduce_params params = {.mode = CHM_REDUCE_SUM,
                                      .outer = (uint32_t)chm_span(shape, 0, reduce->first),
                                      .length =
                                          (uint32_t)chm_span(shape, reduce->first, reduce->end),
                                      .inner = (uint32_t)chm_span(shape, reduce->end, shape->rank),
                                      .zero = from->format.zero,
                                      .narrowing = chm_narrowing_to(sums->format, 1, CHM_NO_CLAMP)};
    chm_add_instruction(program, CHM_OP_REDUCE, &params, sizeof params,
                        (chm_buffer *[]){sums, from}, 2);

    chm_tflite_rule rule = {CHM_TFLITE_MUL,
                            .output = chm_factor_of(from->format.scale / to->format.scale)};
    if (reduce->reduction == CHM_MEAN)
        rule.output = mean_factor(rule.output, params.length);
    const chm_term terms[] = {chm_term_of(sums, 1), chm_scalar_term(program, CHM_WHOLE_NUMBERS, 1)};
    add_binary(program, to, node->clamp, &rule, terms);
    chm_deliver(program, node->outputs[0], to);
}

/* ---- Softmax ---- */

enum {
    DISTANCE_BITS = 26, /* fraction bits of how far a logit is below the largest */
    QUARTER_BITS = DISTANCE_BITS - 2
};

static int32_t q31(double x)
{
    return (int32_t)lround(ldexp(x, 31));
}

/* e^-distance in Q31: a series over the last quarter, times a constant for each bit above. */
static int32_t decay(int32_t distance)
{
    if (distance <= 0)
        return INT32_MAX;
    const int32_t quarters = (distance - 1) >> QUARTER_BITS;
    const int32_t rest = (distance - 1) % (1 << QUARTER_BITS) + 1;
    const int32_t t = (1 << 28) - rest * (1 << (31 - DISTANCE_BITS));
    const int32_t square = chm_times_q31(t, t);
    const int32_t high_terms =
        chm_shift_away(chm_times_q31(square, square), 2) + chm_times_q31(square, t);
    const int32_t series = t + chm_shift_away(chm_times_q31(high_terms, q31(1.0 / 3)) + square, 1);
    const int32_t centre = q31(exp(-0.125));
    int32_t result = chm_saturate32((int64_t)centre + chm_times_q31(centre, series));
    for (int i = 0; quarters >> i; i++)
        if (quarters >> i & 1)
            result = chm_times_q31(result, q31(exp(-ldexp(0.25, i))));
    return result;
}

void chm_lower_tflite_softmax(chm_program *program, const chm_node *node)
{
    const chm_shape *shape = &node->inputs[0]->shape;
    chm_buffer *from = chm_exact_input(program, node->inputs[0]);
    chm_buffer *to = chm_exact_output(program, node->outputs[0]);
    const chm_factor factor =
        chm_factor_of(ldexp(node->as.softmax.scale * from->format.scale, DISTANCE_BITS));
    /* Distances that might overflow count as infinite. */
    const double farthest = ldexp(31, DISTANCE_BITS + (int)factor.shift - 31);
    int32_t *table = chm_alloc(program->job, CHM_TFLITE_EXPONENTIALS, sizeof *table);
    for (int32_t i = 0; i < CHM_TFLITE_EXPONENTIALS && i <= farthest; i++)
        table[i] = decay(-chm_rescale_tflite(-i, factor));
    const chm_tflite_softmax_params params = {(uint32_t)chm_span(shape, 0, shape->rank - 1),
                                              (uint32_t)shape->dims[shape->rank - 1]};
    chm_buffer *operands[] = {to, from,
                              chm_stored(program, CHIMERA_INT32, table, CHM_TFLITE_EXPONENTIALS)};
    chm_add_instruction(program, CHM_OP_TFLITE_SOFTMAX, &params, sizeof params, operands, 3)
        ->in_place = 1U << 1;
    chm_deliver(program, node->outputs[0], to);
}
