/* A custom op that multiplies by 3, for an output with 16 fraction bits. */
#ifndef CHM_TEST_TRIPLE_H
#define CHM_TEST_TRIPLE_H

#include <chimera/custom.h>

static int triple_check(const chimera_call *call)
{
    return call->input_count == 1 && call->inputs[0].count == call->output.count &&
           call->inputs[0].fraction_bits >= 16 && call->output.fraction_bits == 16 &&
           call->parameter_size == sizeof(int32_t) && call->scratch_size >= sizeof(int64_t);
}

static void triple_run(const chimera_call *call, const int32_t *const *inputs, int32_t *output,
                       void *scratch)
{
    const int32_t *factor = call->parameters;
    int64_t *product = scratch;
    for (size_t i = 0; i < call->output.count; i++) {
        *product = (int64_t)inputs[0][i] * *factor;
        output[i] = (int32_t)(*product >> (call->inputs[0].fraction_bits - 16));
    }
}

static const chimera_kernel triple_kernel = {"triple", triple_check, triple_run};

#endif
