/* Resize and Upsample, one axis at a time. */
#include "lib/compiler/onnx/call.h"

#include <math.h>
#include <string.h>

enum {
    MAX_LENGTH = 1 << 22 /* single precision cannot tell much longer axes' positions apart */
};

typedef struct resized_axis {
    int axis;
    double from; /* lengths */
    double to;
    double scale;
} resized_axis;

/* Upsample, and Resize in opset 10, have no choice of coordinates or rounding. */
static bool is_old(const chm_onnx_call *c)
{
    return c->op->variant || c->opset < 11;
}

/* In single precision, as the runtimes do, so that ties fall the same way. */
static float source_position(const char *rule, const resized_axis *a, float x)
{
    const float from = (float)a->from, to = (float)a->to, scale = (float)a->scale;
    if (strcmp(rule, "asymmetric") == 0)
        return x / scale;
    if (strcmp(rule, "align_corners") == 0)
        return to > 1 ? x * (from - 1) / (to - 1) : 0;
    if (strcmp(rule, "tf_half_pixel_for_nn") == 0)
        return (x + 0.5F) / scale;
    if (strcmp(rule, "pytorch_half_pixel") == 0 && to <= 1)
        return 0;
    const bool centred = strcmp(rule, "half_pixel_symmetric") == 0;
    return (centred ? from / 2 * (1 - to / (scale * from)) : 0) + (x + 0.5F) / scale - 0.5F;
}

static double nearest(const char *rule, double x)
{
    if (strcmp(rule, "floor") == 0)
        return floor(x);
    if (strcmp(rule, "ceil") == 0)
        return ceil(x);
    return strcmp(rule, "round_prefer_ceil") == 0 ? floor(x + 0.5) : ceil(x - 0.5);
}

/* The weight of a sample at distance d: a triangle, or Keys' cubic with its parameter a. */
static double kernel(double d, bool cubic, double a)
{
    if (!cubic || d >= 2)
        return fmax(1 - d, 0);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
}

/* Each result is a weighted sum of the samples near its position. To antialias is to stretch the
 * kernel by `width`. */
static chm_tensor *filtered(const chm_onnx_call *c, chm_tensor *x, const resized_axis *a,
                            const double *positions, double width)
{
    const bool cubic = chm_onnx_is(c, "mode", "cubic"),
               inside = chm_onnx_int(c, "exclude_outside", 0);
    const double reach = ceil(width * (cubic ? 2 : 1)),
                 keys = chm_onnx_float(c, "cubic_coeff_a", -0.75);
    const int64_t count = chm_onnx_whole(a->to), taps = chm_onnx_whole(2 * reach);
    const chm_shape shape = CHM_SHAPE(count, taps, 1);
    chm_need_valid_shape(c->job, &shape);
    double *indices = chm_folded_values(c->graph, 2 * chm_span(&shape, 0, 2));
    double *weights = indices + count * taps;
    for (int64_t i = 0; i < count; i++) {
        double total = 0, *row = weights + i * taps;
        for (int64_t tap = 0; tap < taps; tap++) {
            const double at = floor(positions[i]) - reach + 1 + (double)tap;
            indices[i * taps + tap] = fmin(fmax(at, 0), a->from - 1);
            if (!inside || at == indices[i * taps + tap])
                total += row[tap] = kernel(fabs(at - positions[i]) / width, cubic, keys);
        }
        for (int64_t tap = 0; tap < taps; tap++)
            row[tap] /= total;
    }
    chm_shape resized = x->shape;
    resized.dims[a->axis] = count;
    x = chm_reshape(c->graph, x,
                    CHM_SHAPE((int64_t)chm_span(&resized, 0, a->axis), x->shape.dims[a->axis],
                              (int64_t)chm_span(&resized, a->axis + 1, resized.rank)));
    x = chm_gather(c->graph, x, chm_integer_constant(c->graph, CHM_SHAPE(count, taps), indices), 1);
    x = chm_combine(c->graph, CHM_MUL, x, chm_constant(c->graph, shape, weights));
    return chm_reshape(c->graph, chm_reduced(c->graph, x, CHM_SUM, 1U << 2, false), resized);
}

static chm_tensor *resize_axis(const chm_onnx_call *c, chm_tensor *x, const resized_axis *a)
{
    const char *coordinates =
        chm_onnx_text(c, "coordinate_transformation_mode", is_old(c) ? "asymmetric" : "half_pixel");
    const char *rounding = is_old(c) ? (a->scale < 1 ? "ceil" : "floor")
                                     : chm_onnx_text(c, "nearest_mode", "round_prefer_floor");
    const bool cubic = chm_onnx_is(c, "mode", "cubic"),
               smooth = cubic || chm_onnx_is(c, "mode", "linear");
    const int64_t count = chm_onnx_whole(a->to);
    if (count < 1 || count > MAX_LENGTH)
        chm_fail(c->job, "a resized length is %g, but must be from 1 to %d", a->to, MAX_LENGTH);
    double *positions = chm_folded_values(c->graph, (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        const double position = source_position(coordinates, a, (float)i);
        positions[i] = smooth ? position : nearest(rounding, position);
    }
    const bool stretched = smooth && a->scale < 1 && chm_onnx_int(c, "antialias", 0);
    if (cubic || stretched)
        return filtered(c, x, a, positions, stretched ? 1 / a->scale : 1);
    return chm_resample(c->graph, x, a->axis, positions, (size_t)count);
}

static void keep_aspect_ratio(const chm_onnx_call *c, resized_axis *axes, size_t count)
{
    const bool shrink = chm_onnx_is(c, "keep_aspect_ratio_policy", "not_larger");
    if (!shrink && !chm_onnx_is(c, "keep_aspect_ratio_policy", "not_smaller"))
        return;
    double scale = axes[0].scale;
    for (size_t i = 1; i < count; i++)
        scale = shrink ? fmin(scale, axes[i].scale) : fmax(scale, axes[i].scale);
    for (size_t i = 0; i < count; i++) {
        axes[i].scale = scale;
        axes[i].to = round(scale * axes[i].from);
    }
}

static chm_tensor *import_resize(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_data(c, 0);
    const chm_onnx_list scales = chm_onnx_numbers(c, "scales", is_old(c) ? 1 : 2);
    const chm_onnx_list sizes = chm_onnx_numbers(c, "sizes", 3);
    const chm_onnx_list named = chm_onnx_numbers(c, "axes", CHM_ONNX_NO_INPUT);
    const size_t count =
        chm_onnx_axes(c, named, x->shape.rank) ? named.count : (size_t)x->shape.rank;
    chm_onnx_need_count(c, sizes.count ? sizes : scales, count, sizes.count ? "sizes" : "scales");

    resized_axis axes[CHM_MAX_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        resized_axis *a = &axes[i];
        a->axis = named.count ? chm_onnx_axis(c, named.values[i], x->shape.rank) : (int)i;
        a->from = (double)x->shape.dims[a->axis];
        a->to = sizes.count ? sizes.values[i] : floorf((float)(a->from * scales.values[i]));
        a->scale = sizes.count ? a->to / a->from : scales.values[i];
    }
    if (sizes.count)
        keep_aspect_ratio(c, axes, count);
    for (size_t i = 0; i < count; i++)
        if (axes[i].scale != 1)
            x = resize_axis(c, x, &axes[i]);
    return x;
}

const chm_onnx_operator chm_onnx_resizing[] = {
    {"Resize", import_resize, 4,
     "antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|"
     "pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn cubic_coeff_a "
     "exclude_outside extrapolation_value keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
     "mode=nearest|linear|cubic nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
     .keeps_codes = true},
    {"Upsample", import_resize, 2, "mode=nearest|linear scales", .variant = 1, .keeps_codes = true},
    {0},
};
