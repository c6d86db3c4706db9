/* A signal node is one use of its op. */
#include "lib/compiler/ir/signal.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/tflite/exact.h"

void chm_lower_signal(chm_program *program, const chm_node *node)
{
    const chm_signal_call *call = &node->as.signal;
    const chm_tensor *tensors[CHM_MAX_OPERANDS];
    chm_buffer *operands[CHM_MAX_OPERANDS] = {0};
    const size_t count = chm_signal_tensors(node, tensors);
    for (size_t k = 0; k < count; k++)
        if (tensors[k])
            operands[k] = k < call->op->outputs
                              ? chm_exact_output(program, tensors[k])
                              : chm_buffer_as(program, tensors[k], chm_signal_format(node, k));
    chm_instruction *instruction = chm_add_instruction(program, call->op->code, call->params,
                                                       call->op->params_bytes, operands, count);
    const chm_signal_params *p = call->op == &chimera_op_signal ? call->params : NULL;
    if (p && p->stage == CHM_SIGNAL_FILTER_BANK)
        instruction->macs = (uint64_t)p->rows * p->as.bank.weights;
    else if (p && operands[CHM_SIGNAL_Y]->count == operands[CHM_SIGNAL_X]->count)
        instruction->in_place = 1U << CHM_SIGNAL_X;
    for (size_t k = 0; k < node->output_count; k++)
        chm_deliver(program, node->outputs[k], operands[k]);
}
