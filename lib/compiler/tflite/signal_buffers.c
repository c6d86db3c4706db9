/* TFLite Micro's Signal operators that keep samples from one run to the next. */
#include "lib/compiler/tflite/signal.h"

#include <inttypes.h>

/* x as rows of `length`. */
static chm_tensor *in_rows(const chm_tfl_op *op, chm_tensor *x, int64_t length)
{
    return chm_in_shape(op->graph, x, CHM_SHAPE((int64_t)chm_count(x) / length, length));
}

static chm_tensor *history_for(const chm_tfl_op *op, const chm_tensor *rows, int64_t length)
{
    return chm_tfl_hidden_state(op, rows, CHM_SHAPE(rows->shape.dims[0], length));
}

/* Each row after its `earlier` values. The last as many are what `history` holds in the next run.
 */
static chm_tensor *appended(const chm_tfl_op *op, chm_tensor *history, chm_tensor *earlier,
                            chm_tensor *rows)
{
    chm_tensor *all = chm_concat(op->graph, (chm_tensor *[]){earlier, rows}, 2, 1);
    chm_tensor *next = chm_slice(op->graph, all, 1, chm_last_dim(rows), chm_last_dim(history), 1);
    chm_add_state(op->graph, (chm_state){history, next, NULL});
    return all;
}

/* Each row after the `length` values before it, which are zeros at first. */
static chm_tensor *after_history(const chm_tfl_op *op, chm_tensor *rows, int64_t length)
{
    if (length == 0)
        return rows;
    chm_tensor *history = history_for(op, rows, length);
    return appended(op, history, history, rows);
}

static chm_tensor *whole_number(chm_graph *graph, int64_t value)
{
    chm_tensor *number = chm_scalar(graph, (double)value);
    number->integer = true;
    return number;
}

/* True after `idle` runs, and then once in each `period`. */
static chm_tensor *is_due(const chm_tfl_op *op, int64_t idle, int64_t period)
{
    chm_graph *graph = op->graph;
    if (idle == 0 && period == 1)
        return whole_number(graph, 1);
    chm_tensor *initial = whole_number(graph, idle);
    chm_tensor *wait = chm_tfl_hidden_state(op, initial, initial->shape);
    chm_tensor *due = chm_combine(graph, CHM_EQUAL, wait, whole_number(graph, 0));
    chm_tensor *renewed = chm_combine(
        graph, CHM_ADD, wait, chm_combine(graph, CHM_MUL, due, whole_number(graph, period)));
    chm_tensor *next = chm_combine(graph, CHM_SUB, renewed, whole_number(graph, 1));
    chm_add_state(graph, (chm_state){wait, next, initial->data});
    return due;
}

chm_tensor *chm_tfl_signal_delay(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    const int64_t length = chm_last_dim(x), delay = chm_tfl_signal_size(op, "delay_length", 0);
    chm_tensor *all = after_history(op, in_rows(op, x, length), delay);
    chm_tensor *y = chm_slice(op->graph, all, 1, 0, length, 1);
    chm_tfl_signal_output(op, 0, CHM_TFL_INT16, chm_reshape(op->graph, y, x->shape));
    return NULL;
}

/* Without `prefill`, frames start with the first sample, and wait until they are whole. */
chm_tensor *chm_tfl_signal_framer(chm_tfl_op *op)
{
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    const bool prefill = chm_flex_integer(op->custom_options, "prefill", 0, 1);
    const int64_t step = chm_tfl_signal_size(op, "frame_step", 1), length = chm_last_dim(x);
    const int64_t size = chm_tfl_signal_size(op, "frame_size", prefill ? step : 1);
    if (length % step)
        chm_fail(op->job,
                 "its input has rows of %" PRId64 ", which is no multiple of its step, %" PRId64,
                 length, step);
    const int64_t kept = prefill ? size - step : (size - 1) / step * step;
    chm_tensor *all = after_history(op, in_rows(op, x, length), kept);
    const chm_view frames = {
        CHM_SHAPE(all->shape.dims[0], length / step, size), {kept + length, step, 1}, 0};
    chm_tfl_signal_output(op, 0, CHM_TFL_INT16, chm_strided(op->graph, all, &frames, frames.shape));
    chm_tfl_signal_output(op, 1, CHM_TFL_BOOL,
                          is_due(op, prefill ? 0 : (kept + length - 1) / length, 1));
    return NULL;
}

/* The first frame stands in for those before it. */
chm_tensor *chm_tfl_signal_stacker(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    chm_tensor *x = chm_tfl_signal_input(op, 0, CHM_TFL_INT16);
    const int64_t count = (int64_t)chm_count(x);
    const int64_t channels = chm_flex_integer(op->custom_options, "num_channels", 1, count);
    const int64_t right = chm_tfl_signal_size(op, "stacker_right_context", 0);
    const int64_t earlier = chm_tfl_signal_size(op, "stacker_left_context", 0) + right;
    const int64_t step = chm_flex_integer(op->custom_options, "stacker_step", 1, earlier + 1);
    x = chm_slice(graph, in_rows(op, x, count), 1, 0, channels, 1);
    if (earlier) {
        chm_tensor *history = history_for(op, x, earlier * channels);
        chm_tensor *filled = chm_tfl_chosen(op, is_due(op, 1, 1), history,
                                            chm_tiled(graph, x, 1, earlier), x->quantisation);
        x = appended(op, history, filled, x);
    }
    chm_tfl_signal_output(op, 0, CHM_TFL_INT16, x);
    chm_tfl_signal_output(op, 1, CHM_TFL_BOOL, is_due(op, right, step));
    return NULL;
}

/* In 16 bits, each frame's sum saturates before the next frame is added. */
chm_tensor *chm_tfl_signal_overlap_add(chm_tfl_op *op)
{
    chm_graph *graph = op->graph;
    const bool floats = chm_tfl_source(op, 0)->type == CHM_TFL_FLOAT32;
    const chm_tfl_type type = floats ? CHM_TFL_FLOAT32 : CHM_TFL_INT16;
    chm_tensor *x = chm_tfl_signal_input(op, 0, type);
    chm_need_axis(op->job, x, 1);
    const int64_t size = chm_last_dim(x), frames = x->shape.dims[x->shape.rank - 2];
    const int64_t step = chm_flex_integer(op->custom_options, "frame_step", 1, size);
    x = in_rows(op, x, frames * size);
    if (step < size) {
        chm_tensor *history = history_for(op, x, size - step), *tail = history;
        chm_tensor **parts = chm_alloc(op->job, (size_t)frames, sizeof *parts);
        for (int64_t i = 0; i < frames; i++) {
            tail = chm_padded(graph, tail, &(chm_pad){.after = {0, step}}, CHM_PAD_CONSTANT);
            chm_tensor *sum =
                chm_combine(graph, CHM_ADD, tail, chm_slice(graph, x, 1, i * size, size, 1));
            sum->quantisation = x->quantisation;
            parts[i] = chm_slice(graph, sum, 1, 0, step, 1);
            tail = chm_slice(graph, sum, 1, step, size - step, 1);
        }
        chm_add_state(graph, (chm_state){history, tail, NULL});
        x = chm_concat(graph, parts, (size_t)frames, 1);
    }
    chm_tfl_signal_output(op, 0, type, x);
    return NULL;
}
