#include "ops/core/op.h"

uint32_t chm_times(uint32_t a, uint32_t b)
{
    uint64_t product = (uint64_t)a * b;
    return product < CHM_TOO_LARGE ? (uint32_t)product : CHM_TOO_LARGE;
}

uint32_t chm_plus(uint32_t a, uint32_t b)
{
    uint64_t sum = (uint64_t)a + b;
    return sum < CHM_TOO_LARGE ? (uint32_t)sum : CHM_TOO_LARGE;
}

CHM_SELDOM bool chm_holds(const chm_call *call, uint32_t operand, uint32_t count)
{
    return chm_times(count, chm_type_size(call->types[operand])) <= call->bytes[operand];
}

CHM_SELDOM bool chm_holds_sized(const chm_call *call, uint32_t operand, uint32_t count,
                                uint32_t size)
{
    return chm_type_size(call->types[operand]) == size && chm_holds(call, operand, count);
}
