/* An application's own op. */
#include "chimera/builder.h"
#include "lib/compiler/reference/evaluators.h"

void chm_evaluate_custom(chm_job *job, const chm_node *node, const double *const *in,
                         double *const *out)
{
    (void)job;
    const chimera_custom_spec *custom = node->as.custom;
    chimera_call call = {.input_count = node->input_count,
                         .output = {.count = chm_count(node->outputs[0])},
                         .parameters = custom->parameters,
                         .parameter_size = custom->parameter_size};
    for (size_t i = 0; i < node->input_count; i++)
        call.inputs[i].count = chm_count(node->inputs[i]);
    custom->reference(&call, in, out[0]);
}
