#include "ops/tflite/tflite_softmax.h"

#include "ops/core/codes.h"
#include "ops/core/lanes.h"
#include "ops/tflite/tflite_fixed.h"

enum {
    SUM_INTEGER_BITS = 12
};

CHM_SELDOM static bool check_tflite_softmax(const chm_call *call, chm_work *work)
{
    const chm_tflite_softmax_params *p = call->params;
    const uint32_t count = chm_times(p->rows, p->length);
    return (call->types[0] == CHIMERA_INT8 || call->types[0] == CHIMERA_INT16) && count > 0 &&
           chm_holds(call, 0, count) && chm_holds_sized(call, 1, count, 1) &&
           chm_holds_sized(call, 2, CHM_TFLITE_EXPONENTIALS, 4) &&
           chm_cut_lanes(work, p->rows, chm_items_within(CHM_TFLITE_SOFTMAX_LANE, p->length));
}

/* How many leading bits are 0; 31 for an x of 0. */
static uint32_t headroom(uint32_t x)
{
    return 32 - chm_bit_length(x | 1);
}

/* 2^62 / (x << headroom), by three Newton steps. Inlined, it takes more flash. */
CHM_OWN_FRAME static int32_t tflite_softmax_reciprocal_of(uint32_t x)
{
    /* The divisor is in [1/2, 1) as Q0.31. Estimates are Q2.29, from 48/17 - 32/17 * divisor. */
    const int32_t divisor = (int32_t)((x << headroom(x) | 0x80000000U) >> 1);
    int32_t estimate = 1515870810 + chm_times_q31(divisor, -1010580540);
    for (int i = 0; i < 3; i++) {
        const int32_t error = (1 << 29) - chm_times_q31(divisor, estimate);
        estimate += chm_shift_up(chm_times_q31(estimate, error), 2);
    }
    return chm_shift_up(estimate, 1);
}

static void run_row(const chm_call *call, uint32_t first, uint32_t length)
{
    const int8_t *x = (const int8_t *)call->data[1] + first;
    const int32_t *exponentials = call->data[2];
    int32_t largest = INT8_MIN;
    for (uint32_t i = 0; i < length; i++)
        largest = x[i] > largest ? x[i] : largest;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < length; i++)
        sum += (uint32_t)chm_shift_away(exponentials[(uint8_t)(largest - x[i])], SUM_INTEGER_BITS);

    const uint32_t bits = call->types[0] == CHIMERA_INT8 ? 8 : 16;
    const uint32_t shift = chm_max(31 + SUM_INTEGER_BITS - headroom(sum), bits) - bits;
    const int32_t reciprocal = tflite_softmax_reciprocal_of(sum);
    for (uint32_t i = 0; i < length; i++) {
        const int32_t share = chm_times_q31(exponentials[(uint8_t)(largest - x[i])], reciprocal);
        const int32_t level = chm_clamp(chm_shift_away(share, shift), 0, (1 << bits) - 1);
        if (bits == 8)
            ((int8_t *)call->data[0])[first + i] = (int8_t)(level + INT8_MIN);
        else
            ((int16_t *)call->data[0])[first + i] = (int16_t)(level + INT16_MIN);
    }
}

static void run_tflite_softmax(const chm_call *call, uint32_t first, uint32_t end)
{
    const chm_tflite_softmax_params *p = call->params;
    const uint32_t lane_rows = chm_items_within(CHM_TFLITE_SOFTMAX_LANE, p->length);
    for (uint32_t row = first * lane_rows; row < chm_lane_start(end, p->rows, lane_rows); row++)
        run_row(call, row * p->length, p->length);
}

const chimera_op chimera_op_tflite_softmax = {
    .code = CHM_OP_TFLITE_SOFTMAX,
    .outputs = 1,
    .operands = 3,
    .params_bytes = sizeof(chm_tflite_softmax_params),
    .check = check_tflite_softmax,
    .run = run_tflite_softmax,
};
