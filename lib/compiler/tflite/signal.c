/* TFLite Micro's Signal operators that compute on one frame. */
#include "lib/compiler/tflite/signal.h"

static void need_type(const chm_tfl_op *op, const chm_tfl_tensor *tensor, chm_tfl_type type)
{
    if (tensor->type != type)
        chm_fail(op->job, "'%s' has type %s, but must have %s", tensor->name,
                 chm_tfl_type_name(tensor->type), chm_tfl_type_name(type));
}

chm_tensor *chm_tfl_signal_input(const chm_tfl_op *op, size_t input, chm_tfl_type type)
{
    const chm_tfl_tensor *source = chm_tfl_source(op, input);
    need_type(op, source, type);
    if (source->quantisation && type != CHM_TFL_INT16)
        chm_fail(op->job, "'%s' must not be quantised", source->name);
    chm_tensor *x = chm_tfl_input(op, input);
    chm_need_size(op->job, (int64_t)chm_count(x), 1, "the size of an input");
    if (type != CHM_TFL_INT16)
        return x;
    const chm_quantisation *steps = chm_unit_steps(op->job, CHIMERA_INT16);
    return chm_quantised(op->graph, chm_tfl_relabelled(op, x, steps), steps);
}

void chm_tfl_signal_output(const chm_tfl_op *op, size_t output, chm_tfl_type type, chm_tensor *y)
{
    const chm_tfl_tensor *target = chm_tfl_target(op, output);
    need_type(op, target, type);
    if (chm_span(&target->shape, 0, target->shape.rank) == chm_count(y))
        y = chm_in_shape(op->graph, y, target->shape);
    chm_tfl_set(op, output, y);
}

static uint32_t number_option(const chm_tfl_op *op, const char *key)
{
    return (uint32_t)chm_flex_integer(op->custom_options, key, INT32_MIN, UINT32_MAX);
}

static uint32_t shift_option(const chm_tfl_op *op, const char *key, int64_t width)
{
    return (uint32_t)chm_flex_integer(op->custom_options, key, 0, width - 1);
}

/* For one row with as many values as x. */
static chm_signal_params params_for(chm_signal_stage stage, const chm_tensor *x)
{
    return (chm_signal_params){.stage = stage, .rows = 1, .length = (uint32_t)chm_count(x)};
}

static chm_node *set_stage(const chm_tfl_op *op, chm_signal_params params,
                           chm_tensor *const *inputs, chm_tfl_type type)
{
    chm_node *node = chm_add_signal_stage(op->graph, params, inputs);
    chm_tensor *y = node->outputs[0];
    if (chm_count(y) == chm_count(inputs[0]))
        y->shape = inputs[0]->shape;
    chm_tfl_signal_output(op, 0, type, y);
    return node;
}

chm_tensor *chm_tfl_signal_window(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    chm_tensor *weights = chm_tfl_signal_input(op, 1, CHM_TFL_INT16);
    chm_signal_params p = params_for(CHM_SIGNAL_WINDOW, weights);
    if (chm_count(x) % p.length)
        chm_fail(op->job, "its input is %s, which is not a whole number of windows of %u",
                 chm_shape_text(op->job, &x->shape), (unsigned)p.length);
    p.rows = (uint32_t)chm_count(x) / p.length;
    p.shift = shift_option(op, "shift", 32);
    set_stage(op, p, (chm_tensor *[]){x, NULL, weights}, CHM_TFL_INT16);
    return NULL;
}

chm_tensor *chm_tfl_signal_auto_scale(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    const chm_node *node = set_stage(op, params_for(CHM_SIGNAL_AUTO_SCALE, x),
                                     (chm_tensor *[]){x, NULL, NULL}, CHM_TFL_INT16);
    chm_tfl_signal_output(op, 1, CHM_TFL_INT32, node->outputs[1]);
    return NULL;
}

/* The parts of each bin alternate along the last axis. */
static chm_tensor *float_fourier(const chm_tfl_op *op, chm_tensor *x, chm_dft dft)
{
    chm_need_axis(op->job, x, 0);
    const int64_t given = chm_last_dim(x), parts = dft.inverse ? 2 : 1;
    if (dft.length % 2 || given % parts)
        chm_fail(op->job, "its length, and that of a spectrum, must be even");
    chm_shape shape = x->shape;
    x = chm_reshape(op->graph, x, CHM_SHAPE((int64_t)chm_count(x) / given, given / parts, parts));
    shape.dims[shape.rank - 1] = dft.length + (dft.inverse ? 0 : 2);
    return chm_reshape(op->graph, chm_fourier(op->graph, x, dft), shape);
}

chm_tensor *chm_tfl_signal_fourier(chm_tfl_op *op)
{
    const chm_tfl_type given = chm_tfl_source(op, 0)->type;
    const chm_tfl_type type =
        given == CHM_TFL_FLOAT32 || given == CHM_TFL_INT32 ? given : CHM_TFL_INT16;
    chm_tensor *x = chm_tfl_signal_input(op, 0, type);
    const chm_dft dft = {chm_tfl_signal_size(op, "fft_length", 2), op->variant, true};
    chm_tfl_signal_output(
        op, 0, type,
        type == CHM_TFL_FLOAT32
            ? float_fourier(op, x, dft)
            : chm_integer_fourier(op->graph, x, dft.length, dft.inverse, type == CHM_TFL_INT32));
    return NULL;
}

chm_tensor *chm_tfl_signal_energy(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    chm_signal_params p = params_for(CHM_SIGNAL_ENERGY, x);
    p.length /= 2;
    p.as.energy.first = (uint32_t)chm_flex_integer(op->custom_options, "start_index", 0, p.length);
    const int64_t end = chm_flex_integer(op->custom_options, "end_index", INT32_MIN, p.length);
    p.as.energy.end = end < 0 ? 0 : (uint32_t)end;
    set_stage(op, p, (chm_tensor *[]){x, NULL, NULL}, CHM_TFL_UINT32);
    return NULL;
}

chm_tensor *chm_tfl_signal_square_root(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_UINT64);
    chm_signal_params p = params_for(CHM_SIGNAL_SQUARE_ROOT, x);
    p.length /= 2;
    set_stage(op, p, (chm_tensor *[]){x, chm_tfl_signal_input(op, 1, CHM_TFL_INT32), NULL},
              CHM_TFL_UINT32);
    return NULL;
}

chm_tensor *chm_tfl_signal_subtraction(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_UINT32);
    chm_signal_params p = params_for(CHM_SIGNAL_SUBTRACTION, x);
    chm_flex_integer(op->custom_options, "num_channels", p.length, p.length);
    p.shift = shift_option(op, "spectral_subtraction_bits", 64);
    p.as.subtraction = (struct chm_signal_subtraction){
        {number_option(op, "smoothing"), number_option(op, "alternate_smoothing")},
        {number_option(op, "one_minus_smoothing"),
         number_option(op, "alternate_one_minus_smoothing")},
        shift_option(op, "smoothing_bits", 32),
        number_option(op, "min_signal_remaining"),
        number_option(op, "clamping") != 0};
    chm_tensor *noise = chm_tfl_hidden_state(op, x, CHM_SHAPE(1, p.length));
    const chm_node *node = set_stage(op, p, (chm_tensor *[]){x, noise, NULL}, CHM_TFL_UINT32);
    chm_add_state(op->graph, (chm_state){noise, node->outputs[1], NULL});
    chm_tfl_signal_output(op, 1, CHM_TFL_UINT32, node->outputs[1]);
    return NULL;
}

chm_tensor *chm_tfl_signal_gain_control(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_UINT32);
    chm_tensor *noise = chm_tfl_signal_input(op, 1, CHM_TFL_UINT32);
    chm_tensor *gains = chm_tfl_signal_input(op, 2, CHM_TFL_INT16);
    if (gains->shape.rank == 1 && chm_count(gains) > CHM_SIGNAL_GAINS)
        gains = chm_slice(op->graph, gains, 0, 0, CHM_SIGNAL_GAINS, 1);
    chm_signal_params p = params_for(CHM_SIGNAL_GAIN_CONTROL, x);
    p.shift = shift_option(op, "snr_shift", 64);
    set_stage(op, p, (chm_tensor *[]){x, noise, gains}, CHM_TFL_UINT32);
    return NULL;
}

chm_tensor *chm_tfl_signal_log(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_UINT32);
    chm_signal_params p = params_for(CHM_SIGNAL_LOG, x);
    p.shift = shift_option(op, "input_correction_bits", 32);
    p.as.scale = number_option(op, "output_scale");
    set_stage(op, p, (chm_tensor *[]){x, NULL, NULL}, CHM_TFL_INT16);
    return NULL;
}
