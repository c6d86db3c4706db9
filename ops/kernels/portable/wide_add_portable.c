#include "ops/elementwise/wide_add_kernels.h"

CHM_INLINE int32_t halfword_at(const void *data, uint32_t size, size_t i)
{
    return size == 2 ? ((const int16_t *)data)[i] : ((const int8_t *)data)[i] * 256;
}

CHM_INLINE void add_halfwords(chm_addends x, size_t first, size_t end, chm_wide_add_params p)
{
    for (size_t i = first; i < end; i++) {
        int32_t sum = chm_wrap_add(halfword_at(x.data[1], x.sizes[1], i) * p.multipliers[0],
                                   halfword_at(x.data[2], x.sizes[2], i) * p.multipliers[1]);
        sum = chm_clamp(chm_wrap_add(sum, p.bias) >> p.shift, p.low, p.high);
        if (x.sizes[0] == 2)
            ((int16_t *)x.data[0])[i] = (int16_t)sum;
        else
            ((int8_t *)x.data[0])[i] = (int8_t)sum;
    }
}

static void wide_add_portable(const chm_addends *x, size_t first, size_t end,
                              const chm_wide_add_params *p)
{
    if ((x->sizes[0] & x->sizes[1] & x->sizes[2]) == 2)
        add_halfwords((chm_addends){{x->data[0], x->data[1], x->data[2]}, {2, 2, 2}}, first, end,
                      *p);
    else
        add_halfwords(*x, first, end, *p);
}

const chm_wide_add_kernels chm_wide_add_portable = {wide_add_portable};
