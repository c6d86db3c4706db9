#include "ops/recurrent/recurrent_kernels.h"

/* Each segment meets tanh at its five Chebyshev-Lobatto points, which include both ends. */
const int32_t chm_tanh_segments[CHM_TANH_TERMS][CHM_TANH_SEGMENTS] = {
    {0, 496194519, 817755498, 971895537, 1035116732, 1059369036, 1068431906, 1071785356, 1073021665,
     1073476836, 1073644333, 1073705958, 1073728629, 1073736970, 1073740038, 1073741167},
    {1073380162, 844693698, 451043239, 194020275, 75843340, 28544562, 10590077, 3908037, 1439338,
     529727, 194906, 71706, 26380, 9705, 3570, 1313},
    {8182920, -395712263, -345690797, -175377431, -72746271, -27978746, -10463037, -3872459,
     -1427769, -525676, -193444, -71172, -26184, -9633, -3544, -1304},
    {-411933570, -68328964, 126325740, 92967435, 42789623, 17047697, 6456104, 2400454, 886534,
     326606, 120215, 44233, 16274, 5987, 2202, 810},
    {143206472, 106933056, -11993584, -25048221, -13304024, -5530984, -2125472, -794433, -293961,
     -108374, -39900, -14683, -5402, -1987, -731, -269},
};

/* Four rows at a time share each load of v. */
static void recurrent_product_portable(int32_t *sums, const int8_t *weights, const int32_t *scales,
                                       const int16_t *v, uint32_t rows, uint32_t pairs)
{
    for (uint32_t row = 0; row < rows; row += 4) {
        uint32_t in_tile = row % CHM_RECURRENT_TILE;
        const int8_t *tile = weights + (size_t)(row - in_tile) * pairs * 2;
        uint32_t dots[4] = {0};
        for (size_t pair = 0; pair < pairs; pair++) {
            const int8_t *w = tile + (pair * CHM_RECURRENT_TILE + in_tile) * 2;
            int32_t even = v[2 * pair], odd = v[2 * pair + 1];
            dots[0] += (uint32_t)(w[0] * even + w[1] * odd);
            dots[1] += (uint32_t)(w[2] * even + w[3] * odd);
            dots[2] += (uint32_t)(w[4] * even + w[5] * odd);
            dots[3] += (uint32_t)(w[6] * even + w[7] * odd);
        }
        for (uint32_t i = 0; i < 4; i++)
            sums[row + i] =
                chm_wrap_add(sums[row + i], chm_high_product((int32_t)dots[i], scales[row + i]));
    }
}

static int32_t tanh_of_portable(int32_t x, uint32_t bits)
{
    uint32_t size = x < 0 ? 0 - (uint32_t)x : (uint32_t)x;
    size = chm_min(size, (8U << bits) - 1) << (28 - bits);
    uint32_t segment = size >> CHM_TANH_SEGMENT_SHIFT;
    int32_t offset = (int32_t)(size << 5 >> 1);
    int32_t y = chm_tanh_segments[CHM_TANH_TERMS - 1][segment];
    for (int term = CHM_TANH_TERMS - 2; term >= 0; term--)
        y = chm_tanh_segments[term][segment] + chm_high_product(y, offset);
    return x < 0 ? -y : y;
}

void chm_tanh_portable(int32_t *y, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (uint32_t i = 0; i < rows; i++)
        y[i] = tanh_of_portable(x[i], bits);
}

void chm_gate_portable(int32_t *values, const int32_t *x, uint32_t bits, uint32_t rows)
{
    for (uint32_t i = 0; i < rows; i++)
        values[i] = 2 * chm_high_product(values[i], 0x40000000 + tanh_of_portable(x[i], bits + 1));
}

const chm_recurrent_kernels chm_recurrent_portable = {recurrent_product_portable, chm_tanh_portable,
                                                      chm_gate_portable};
