#include "ops/reduce/softmax.h"
#include "lib/compiler/lower/lower.h"
#include "ops/core/elementary.h"

#include <math.h>

void chm_lower_softmax(chm_program *program, const chm_node *node)
{
    chm_softmax softmax = node->as.softmax;
    if (!(softmax.scale >= 0))
        chm_fail(program->job, "its scale is negative; negate its input instead");
    chm_buffer *x = chm_buffer_of(program, node->inputs[0]);
    chm_buffer *y = chm_buffer_of(program, node->outputs[0]);
    size_t length = (size_t)chm_last_dim(node->outputs[0]);
    double quantum = x->format.scale * softmax.scale;
    chm_softmax_params params = {
        .rows = (uint32_t)(y->count / length),
        .length = (uint32_t)length,
        .octaves = chm_factor_of(fmin(ldexp(quantum / log(2), CHM_OCTAVE_BITS), INT32_MAX)),
        .output = chm_factor_of(ldexp(1 / y->format.scale, -30)),
        .zero = y->format.zero,
        .log = softmax.log,
    };
    if (softmax.log) {
        params.extra = y->format.type == CHIMERA_FX32 ? 0 : 8;
        double fine_quantum = ldexp(y->format.scale, -(int)params.extra);
        params.linear = chm_factor_of(quantum / fine_quantum);
        params.output = chm_factor_of(ldexp(log(2), -CHM_OCTAVE_BITS) / fine_quantum);
    }
    chm_buffer *operands[] = {y, x};
    chm_add_instruction(program, CHM_OP_SOFTMAX, &params, sizeof params, operands, 2)->in_place =
        1U << 1;
}
