#include "ops/reduce/norm.h"
#include "lib/compiler/lower/lower.h"

#include <math.h>

/* y = z * gains + biases in quanta of y, where z is the normalised input. */
typedef struct affine {
    size_t channels;
    double *gains;
    double *biases;
    double largest_gain;
    double largest_bias;
} affine;

static affine affine_of(chm_job *job, const chm_node *node, chm_format y)
{
    const chm_tensor *gain = node->inputs[1];
    const chm_tensor *bias = node->inputs[2];
    affine a = {.channels = (size_t)chm_last_dim(node->outputs[0])};
    a.gains = chm_alloc(job, a.channels, sizeof *a.gains);
    a.biases = chm_alloc(job, a.channels, sizeof *a.biases);
    for (size_t i = 0; i < a.channels; i++) {
        a.gains[i] = (gain ? gain->data[i] : 1) / y.scale;
        a.biases[i] = (bias ? bias->data[i] : 0) / y.scale + y.zero;
        a.largest_gain = fmax(a.largest_gain, fabs(a.gains[i]));
        a.largest_bias = fmax(a.largest_bias, fabs(a.biases[i]));
    }
    return a;
}

/* The largest n, up to `most`, for which magnitude * 2^n stays under 2^bits. */
static int room(double magnitude, int bits, int most)
{
    return (int)fmax(-1, fmin(most, floor(bits - 1e-4 - log2(magnitude))));
}

/* values * factor + offset as a constant. */
static chm_buffer *stored(chm_program *program, chimera_type type, const double *values,
                          size_t count, double factor, int32_t offset)
{
    chm_format format = {type, 1 / factor, offset};
    return chm_stored(program, type, chm_encoded(program->job, format, values, count), count);
}

static void set_epsilon(chm_norm_params *params, double value)
{
    uint64_t epsilon = (uint64_t)fmin(fmax(value, 0) + 0.5, 0x1p61);
    params->epsilon_low = (uint32_t)epsilon;
    params->epsilon_high = (uint32_t)(epsilon >> 32);
}

/* `epsilon` is in squared quanta of x. False if 16-bit gains cannot serve. */
static bool set_narrow(chm_program *program, const affine *a, double epsilon,
                       chm_norm_params *params, chm_buffer **constants)
{
    double channels = (double)a->channels;
    /* No z is above sqrt(channels), so n and the slope fit 16 bits. */
    double unit = floor(32700 * sqrt(fmax(channels - 1, 1)));
    double z_quantum = channels / unit;
    int shift = room(a->largest_gain * z_quantum, 15, room(a->largest_bias + 1, 30, 30));
    if (a->channels > CHM_NORM_NARROW_CHANNELS || shift < 1)
        return false;
    params->unit = (uint32_t)unit;
    params->shift = (uint32_t)shift;
    set_epsilon(params, epsilon * channels * channels);
    constants[0] =
        stored(program, CHIMERA_INT16, a->gains, a->channels, ldexp(z_quantum, shift), 0);
    constants[1] =
        stored(program, CHIMERA_INT32, a->biases, a->channels, ldexp(1, shift), 1 << (shift - 1));
    return true;
}

static void set_wide(chm_program *program, const affine *a, double epsilon, chm_norm_params *params,
                     chm_buffer **constants)
{
    double channels = (double)a->channels;
    double z_quantum = ldexp(sqrt(channels), -30);
    int bias_bits = (int)fmax(room(a->largest_bias, 31, 31), 0);
    int shift = (int)fmax(room(a->largest_gain * z_quantum, 31, bias_bits + 31), 0);
    bias_bits = bias_bits < shift ? bias_bits : shift;
    params->shift = (uint32_t)shift;
    params->bias_shift = (uint32_t)(shift - bias_bits);
    set_epsilon(params, ldexp(sqrt(epsilon * channels) * channels, CHM_NORM_GUARD_BITS));
    constants[0] =
        stored(program, CHIMERA_INT32, a->gains, a->channels, ldexp(z_quantum, shift), 0);
    constants[1] = stored(program, CHIMERA_INT32, a->biases, a->channels, ldexp(1, bias_bits), 0);
}

void chm_lower_norm(chm_program *program, const chm_node *node)
{
    chm_buffer *x = chm_buffer_of(program, node->inputs[0]);
    chm_buffer *y = chm_buffer_of(program, node->outputs[0]);
    affine a = affine_of(program->job, node, y->format);
    if (a.channels > CHM_NORM_CHANNELS)
        chm_fail(program->job, "it normalises %zu values at once, and the limit is %d", a.channels,
                 CHM_NORM_CHANNELS);
    chm_norm_params params = {
        .rows = (uint32_t)(y->count / a.channels),
        .channels = (uint32_t)a.channels,
        .rms = node->as.norm.rms,
        .zero = x->format.zero,
    };
    double epsilon = node->as.norm.epsilon / x->format.scale / x->format.scale;
    chm_buffer *operands[4] = {y, x};
    if (!chm_is_narrow(x->format.type) || !chm_is_narrow(y->format.type) ||
        !set_narrow(program, &a, epsilon, &params, operands + 2))
        set_wide(program, &a, epsilon, &params, operands + 2);
    chm_instruction *norm =
        chm_add_instruction(program, CHM_OP_NORM, &params, sizeof params, operands, 4);
    norm->in_place = 1U << 1;
}
