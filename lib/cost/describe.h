/* What the descriptions of ops share. */
#ifndef CHM_COST_DESCRIBE_H
#define CHM_COST_DESCRIBE_H

#include "lib/cost/demand.h"

/* ALU instructions for one element. These are guesses, and are not fitted. */
enum {
    CHM_ALU_SIMPLE = 1, /* a move, a comparison or a sum */
    CHM_ALU_LOOKUP = 2,
    CHM_ALU_ROTATE = 4, /* two products and their sum */
    CHM_ALU_RESCALE = 6,
    CHM_ALU_COMBINE = 8, /* two tensors, each with its own scale */
    CHM_ALU_BUTTERFLY = 10,
    CHM_ALU_NORM = 16,
    CHM_ALU_CURVE = 24 /* such as exp, log or tanh */
};

/* `demand` arrives as one cell with nothing to do, that touches every operand in full. */
typedef void chm_describer(const chm_call *call, chm_demand *demand);

chm_describer chm_describe_attention;
chm_describer chm_describe_conv;
chm_describer chm_describe_custom;
chm_describer chm_describe_dense;
chm_describer chm_describe_magnitude_spectrum;
chm_describer chm_describe_matmul;
chm_describer chm_describe_packed_conv;
chm_describer chm_describe_packed_recurrent;
chm_describer chm_describe_recurrent;
chm_describer chm_describe_mixed_spectrum;
chm_describer chm_describe_signal;
chm_describer chm_describe_signal_fft;
chm_describer chm_describe_spectrum;
chm_describer chm_describe_tflite_lstm;

static inline uint64_t chm_element_bytes(const chm_call *call, uint32_t operand)
{
    return call->bytes[operand] ? chm_type_size(call->types[operand]) : 0;
}

static inline void chm_touch(const chm_call *call, chm_demand *demand, uint32_t operand,
                             uint64_t elements)
{
    demand->touched[operand] = chm_lesser(
        chm_count_product(elements, chm_element_bytes(call, operand)), call->bytes[operand]);
}

#endif
