/* Signal nodes are defined by their integer arithmetic, so the reference runs their ops. */
#include "lib/compiler/ir/signal.h"
#include "lib/compiler/reference/evaluators.h"

void chm_evaluate_signal(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    const chimera_op *op = node->as.signal.op;
    const chm_tensor *tensors[CHM_MAX_OPERANDS];
    chm_call call = {.params = node->as.signal.params, .params_bytes = op->params_bytes};
    for (size_t k = 0, count = chm_signal_tensors(node, tensors); k < count; k++) {
        if (!tensors[k])
            continue;
        const chm_format format = chm_signal_format(node, k);
        call.types[k] = (uint8_t)format.type;
        call.bytes[k] = (uint32_t)chm_count(tensors[k]) * chm_type_size(format.type);
        call.data[k] = chm_alloc(job, call.bytes[k], 1);
        for (size_t i = 0, end = chm_count(tensors[k]); k >= op->outputs && i < end; i++)
            chm_put(call.data[k], format.type, i, chm_encode(format, in[k - op->outputs][i]));
    }
    chm_work work = {.lanes = 1, .steps = 1};
    if (!op->check(&call, &work))
        chm_fail(job, "node '%s' has operands that its op does not take", node->name);
    call.scratch = chm_alloc(job, work.scratch_bytes, 1);
    op->run(&call, 0, work.lanes);
    for (size_t k = 0; k < node->output_count; k++)
        for (size_t i = 0, end = chm_count(tensors[k]); i < end; i++)
            out[k][i] = chm_get(call.data[k], call.types[k], i);
}
