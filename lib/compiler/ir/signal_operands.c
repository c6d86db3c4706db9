/* A signal node as the reference and the lowering call its op. */
#include "lib/compiler/ir/signal.h"

size_t chm_signal_tensors(const chm_node *node, const chm_tensor **tensors)
{
    const size_t outputs = node->as.signal.op->outputs;
    for (size_t i = 0; i < outputs; i++)
        tensors[i] = i < node->output_count ? node->outputs[i] : NULL;
    for (size_t i = 0; i < node->input_count; i++)
        tensors[outputs + i] = node->inputs[i];
    return outputs + node->input_count;
}

chm_format chm_signal_format(const chm_node *node, size_t operand)
{
    const chm_signal_call *call = &node->as.signal;
    chm_signal_operand operands[CHM_SIGNAL_OPERANDS];
    const bool wide =
        call->op == &chimera_op_signal
            ? chm_signal_operands(call->params, operands) && operands[operand].size == 4
            : call->op == &chimera_op_wide_signal_fft && operand != CHM_SIGNAL_FFT_ORDER;
    return wide ? CHM_WHOLE_NUMBERS : (chm_format){CHIMERA_INT16, 1, 0};
}
