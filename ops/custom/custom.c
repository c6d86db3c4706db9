#include "ops/custom/custom.h"

#include "ops/core/codes.h"

static chimera_call custom_describe(const chm_call *call)
{
    const chm_custom_params *p = call->params;
    chimera_call described = {.input_count = p->inputs,
                              .output = {call->bytes[0] / 4, p->fraction_bits[0]},
                              .parameters = p + 1,
                              .parameter_size = p->parameter_bytes,
                              .scratch_size = p->scratch_bytes};
    for (uint32_t i = 0; i < p->inputs; i++)
        described.inputs[i] = (chimera_operand){call->bytes[i + 1] / 4, p->fraction_bits[i + 1]};
    return described;
}

CHM_SELDOM static bool check_custom(const chm_call *call, chm_work *work)
{
    const chm_custom_params *p = call->params;
    if (p->inputs > CHIMERA_MAX_CUSTOM_INPUTS || p->scratch_bytes >= CHM_TOO_LARGE ||
        p->parameter_bytes >= CHM_TOO_LARGE ||
        chm_whole_tiles(p->parameter_bytes, 4) != call->params_bytes - sizeof *p)
        return false;
    for (uint32_t i = 0; i <= p->inputs; i++)
        if (!chm_holds_sized(call, i, 1, 4) || p->fraction_bits[i] < CHM_CUSTOM_LEAST_BITS ||
            p->fraction_bits[i] > CHM_CUSTOM_MOST_BITS)
            return false;
    work->scratch_bytes = p->scratch_bytes;
    chimera_call described = custom_describe(call);
    return call->custom && call->custom->check && call->custom->run &&
           call->custom->check(&described);
}

static void run_custom(const chm_call *call, uint32_t first, uint32_t end)
{
    (void)first;
    (void)end;
    chimera_call described = custom_describe(call);
    const int32_t *inputs[CHIMERA_MAX_CUSTOM_INPUTS] = {0};
    for (size_t i = 0; i < described.input_count; i++)
        inputs[i] = call->data[i + 1];
    call->custom->run(&described, inputs, call->data[0], call->scratch);
}

const chimera_op chimera_op_custom = {
    .code = CHM_OP_CUSTOM,
    .outputs = 1,
    .operands = 1 + CHIMERA_MAX_CUSTOM_INPUTS,
    .params_bytes = sizeof(chm_custom_params),
    .check = check_custom,
    .run = run_custom,
};
