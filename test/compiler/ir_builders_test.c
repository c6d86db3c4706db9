/* The builders of lib/compiler/ir/build.h. */
#include "test/support/support.h"

#include <math.h>
#include <string.h>

/* Row r is on a quantisation of r + 1. */
static chm_tensor *rows_on_quantisations(chm_graph *graph, chm_shape shape)
{
    static const double scales[] = {1, 2, 3, 4};
    static const int32_t zeros[4] = {0};
    const chm_quantisation quantisation = {CHIMERA_INT8, 4, chm_span(&shape, 1, shape.rank), scales,
                                           zeros};
    return chm_quantised(graph, random_constant(graph, shape, 100),
                         chm_duplicate(test_job(), &quantisation, 1, sizeof quantisation));
}

static void expect_quantisation(const chm_tensor *x, size_t channels, size_t inner,
                                double first_scale)
{
    cr_assert(x->data && x->quantisation);
    cr_assert_eq(x->quantisation->channels, channels);
    cr_assert_eq(x->quantisation->inner, inner);
    cr_assert_eq(x->quantisation->scales[0], first_scale);
    for (size_t i = 0; i < chm_count(x); i++)
        cr_assert_eq(fmod(x->data[i], x->quantisation->scales[i / inner % channels]), 0);
}

Test(ir_builders, moved_constants_keep_their_channels)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = rows_on_quantisations(graph, CHM_SHAPE(4, 3, 2));
    expect_quantisation(chm_reshape(graph, x, CHM_SHAPE(2, 12)), 4, 6, 1);
    expect_quantisation(chm_move_axis(graph, x, 0, 2), 4, 1, 1);
    expect_quantisation(chm_move_axis(graph, x, 0, 1), 4, 2, 1);
    expect_quantisation(chm_slice(graph, x, 0, 3, 2, -2), 2, 6, 4);
    expect_quantisation(chm_slice(graph, x, 0, 2, 1, 1), 1, 1, 3);
    expect_quantisation(chm_concat(graph, (chm_tensor *[]){x, x}, 2, 2), 4, 12, 1);
    expect_quantisation(
        chm_gather(graph, x, chm_constant(graph, CHM_SHAPE(3), (double[]){1, -1, 0}), 0), 3, 6, 2);
    cr_assert_eq(graph->node_count, 0);
}

Test(ir_builders, empty_tensors_need_no_nodes)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(2, 3));
    chm_tensor *nothing = chm_slice(graph, x, 1, 3, 0, 1);
    nothing = chm_combine(graph, CHM_ADD, nothing, chm_scalar(graph, 1));
    cr_assert(nothing->data && graph->node_count == 0);
    chm_tensor *joined = chm_concat(graph, (chm_tensor *[]){nothing, x}, 2, 1);
    cr_assert(chm_same_shape(&joined->shape, &x->shape));
}

/* Each input pixel adds its copy of the kernel to the output. */
static double *scattered(const chm_tensor *x, const chm_tensor *w, const chm_conv *conv,
                         const int64_t *out)
{
    const chm_window *window = &conv->window;
    const int64_t *in = x->shape.dims, *k = w->shape.dims;
    double *y = chm_alloc(test_job(), (size_t)(out[1] * out[2] * out[3]), sizeof *y);
    for (int64_t pixel = 0; pixel < in[1] * in[2]; pixel++) {
        for (int64_t i = 0; i < (int64_t)chm_count(w); i++) {
            const int64_t tap = i / k[3] % (k[1] * k[2]), filter = i / (k[1] * k[2] * k[3]);
            const int64_t row = pixel / in[2] * window->stride[0] +
                                tap / k[2] * window->dilation[0] - window->before[0];
            const int64_t column = pixel % in[2] * window->stride[1] +
                                   tap % k[2] * window->dilation[1] - window->before[1];
            const int64_t channel = filter / (k[0] / conv->groups) * k[3] + i % k[3];
            if (row >= 0 && row < out[1] && column >= 0 && column < out[2])
                y[(row * out[2] + column) * out[3] + filter] +=
                    w->data[i] * x->data[pixel * in[3] + channel];
        }
    }
    return y;
}

static int64_t whole_between(int low, int high)
{
    return (int64_t)floor(random_values(1, low, high + 0.999)[0]);
}

Test(ir_builders, transposed_convolutions_match_their_definition)
{
    for (int trial = 0; trial < 200; trial++) {
        chm_graph *graph = chm_graph_new(test_job());
        chm_conv conv = {.groups = whole_between(1, 2)};
        chm_window *window = &conv.window;
        for (int i = 0; i < 2; i++) {
            window->size[i] = whole_between(1, 4);
            window->stride[i] = whole_between(1, 3);
            window->dilation[i] = whole_between(1, 2);
            window->before[i] = whole_between(-2, 3);
            window->after[i] = whole_between(-2, 1);
        }
        chm_tensor *x = random_constant(graph, CHM_SHAPE(1, 5, 6, 2 * conv.groups), 1);
        chm_tensor *w =
            rows_on_quantisations(graph, CHM_SHAPE(4, window->size[0], window->size[1], 2));
        const chm_tensor *y = chm_convolve_transposed(graph, x, w, NULL, &conv);
        cr_assert_eq(y->shape.dims[1], 4 * window->stride[0] +
                                           (window->size[0] - 1) * window->dilation[0] + 1 -
                                           window->before[0] - window->after[0]);
        cr_assert_lt(largest_error(scattered(x, w, &conv, y->shape.dims), y->data, chm_count(y)),
                     1e-9);
    }
}

Test(ir_builders, a_transposed_convolution_skips_the_zeros)
{
    chm_graph *graph = chm_graph_new(test_job());
    const chm_conv conv = {{{2, 2}, {2, 2}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1};
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 5, 5, 3));
    chm_tensor *w = rows_on_quantisations(graph, CHM_SHAPE(4, 2, 2, 3));
    finished(graph, chm_convolve_transposed(graph, x, w, NULL, &conv));
    cr_assert_eq(graph->source_macs, chm_count(w) * 5 * 5);
}

static void misuse(chm_job *job, void *argument)
{
    chm_graph *graph = chm_graph_new(job);
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 4, 4, 2));
    const chm_pool pool = {.window = {{INT64_MAX, 1}, {1, 1}, {INT64_MAX, 1}, {0, 0}, {0, 0}}};
    const chm_view view = {CHM_SHAPE(3), {INT64_MIN}, 0};
    switch (*(const size_t *)argument) {
    case 0:
        chm_reshape(graph, x, CHM_SHAPE(INT64_MAX, INT64_MAX, 0));
        break;
    case 1:
        chm_strided(graph, x, &view, view.shape);
        break;
    case 2:
        chm_slice(graph, x, 1, 1, 2, INT64_MAX);
        break;
    case 3:
        chm_transpose(graph, x, (int[]){0, 1, 1, 3});
        break;
    case 4:
        chm_gather(graph, x, chm_scalar(graph, 4), 1);
        break;
    case 5:
        chm_padded(graph, x, &(chm_pad){.after = {INT64_MAX}}, CHM_PAD_EDGE);
        break;
    case 6:
        chm_pooled(graph, x, &pool);
        break;
    case 7:
        chm_combine(graph, CHM_ADD, x, random_constant(graph, CHM_SHAPE(3), 1));
        break;
    default:
        chm_matmul(graph, x, x);
    }
}

Test(ir_builders, bad_operands_are_named)
{
    static const char *const phrases[] = {"past the limit", "reaches outside",  "leaves axis 1",
                                          "twice",          "index 4",          "padding is",
                                          "window's size",  "do not broadcast", "cannot multiply"};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++) {
        const char *message = failure_of(misuse, &i);
        cr_expect(strstr(message, phrases[i]), "%s", message);
    }
}
