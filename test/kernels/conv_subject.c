/* Subjects for the convolutions. The typical nodes are layers of common models. */
#include "ops/conv/asymmetric_conv.h"
#include "ops/conv/depthwise.h"
#include "ops/conv/variants.h"
#include "ops/conv/wide_conv.h"
#include "ops/packed/packed_conv.h"
#include "test/kernels/harness.h"
#include "test/kernels/packing.h"

/* What a subject's nodes have in common, and its typical node. */
typedef struct family {
    bool depthwise;
    chimera_type input; /* 0 for the int8 ops; otherwise the wide op's typical input */
    uint32_t height;
    uint32_t width;
    uint32_t channels;
    uint32_t filters;
    uint32_t size;
    uint32_t bits; /* 0, or those of a packed op's typical weights */
} family;

static uint32_t up_to(trial *t, int32_t most)
{
    return (uint32_t)draw_between(t, 1, most);
}

/* Usually the tiling of the best kernels here, but sometimes any. */
static chm_tiling draw_tiling(trial *t, const family *f, bool typical)
{
    static const chm_tiling released[] = {
        CHM_TILING_X86,        CHM_TILING_ARM64,   CHM_TILING_CORTEX_M4,
        CHM_TILING_CORTEX_M55, CHM_TILING_GENERIC, CHM_TILING_SIXTEEN_CHANNELS,
    };
    if (!typical && CHM_HOST && draw_one_in(t, 3))
        return released[draw_between(t, f->input ? 1 : 0, 5)];
    if (!typical && draw_one_in(t, 6))
        return (chm_tiling){1U << draw_between(t, 0, 4), 1U << draw_between(t, 0, 4),
                            !f->input && draw_one_in(t, 2) ? 128 : 0, up_to(t, 2)};
    chm_backend best = CHM_BACKENDS - 1;
    static unsigned available; /* asking the processor is slow in a virtual machine */
    if (!available)
        available = chm_available_backends();
    while (!(available >> best & 1))
        best--;
    if (!typical && draw_one_in(t, 12))
        best = CHM_PORTABLE;
    if (f->depthwise)
        return (f->input ? chm_wide_depthwise_kernels_for : chm_depthwise_kernels_for)(best)
            ->tiling;
    return (f->input ? chm_wide_conv_kernels_for : chm_conv_kernels_for)(best)->tiling;
}

static void typical_geometry(chm_conv_params *p, const family *f)
{
    p->batches = p->groups = p->maxout = 1;
    p->in[0] = p->out[0] = f->height;
    p->in[1] = p->out[1] = f->width;
    p->channels = f->channels;
    p->filters = f->filters;
    for (int axis = 0; axis < 2; axis++) {
        p->size[axis] = f->size;
        p->before[axis] = f->size / 2;
        p->stride[axis] = p->dilation[axis] = p->pool[axis] = 1;
    }
    p->lane_pixels =
        chm_min(f->depthwise ? 8 * f->width : 2 * CHM_BLOCK_PIXELS, f->height * f->width);
}

static uint32_t draw_channels(trial *t)
{
    return draw_one_in(t, 3) ? 4U << draw_between(t, 0, 5) : up_to(t, draw_one_in(t, 3) ? 140 : 20);
}

static void draw_geometry(trial *t, chm_conv_params *p, bool depthwise)
{
    bool plain = draw_one_in(t, 2), dense = !depthwise && draw_one_in(t, 4);
    p->batches = draw_one_in(t, 6) ? 2 : 1;
    p->groups = plain ? 1 : up_to(t, 2);
    p->maxout = !depthwise && draw_one_in(t, 4) ? 2 : 1;
    p->filters = draw_channels(t);
    p->channels = depthwise ? p->filters : up_to(t, dense ? 700 / (int32_t)p->groups : 24);
    for (int axis = 0; axis < 2; axis++) {
        int32_t most = axis == 0                                     ? 3
                       : p->filters < 20 && p->groups == 1 && !dense ? 110
                       : p->filters < 20                             ? 50
                                                                     : 14;
        p->out[axis] = up_to(t, dense && axis == 0 ? 1 : most);
        p->size[axis] = dense   ? 1
                        : plain ? (depthwise ? 1 + 2 * up_to(t, 2) : 3)
                                : up_to(t, depthwise ? 9 : 3);
        p->stride[axis] = dense ? 1 : up_to(t, plain ? 2 : 3);
        p->dilation[axis] = plain ? 1 : up_to(t, depthwise && draw_one_in(t, 8) ? 70 : 2);
        p->before[axis] = dense ? 0 : up_to(t, 4) - 1;
        p->pool[axis] = depthwise || dense || !draw_one_in(t, 4) ? 1 : 2;
        p->in[axis] = p->out[axis] * p->pool[axis] * p->stride[axis];
        if (!dense)
            p->in[axis] = up_to(t, (int32_t)p->in[axis] + 3);
    }
    p->lane_pixels = up_to(t, depthwise ? 130 : 30);
}

/* The commonest layer under a pool, for which there is a shortcut. */
static void draw_pooled_geometry(trial *t, chm_conv_params *p)
{
    bool large = CHM_X86 && draw_one_in(t, 2); /* enough for tiles of 4x4 positions */
    uint32_t height = up_to(t, 5) + 3 * large, width = up_to(t, 8) + 5 * large;
    uint32_t channels = large ? 28 + 4 * up_to(t, 9) : 16 * up_to(t, 7);
    uint32_t filters = up_to(t, 70) + 30 * large;
    typical_geometry(p, &(family){false, 0, height, width, channels, filters, 3, 0});
    p->maxout = up_to(t, 2);
    for (int axis = 0; axis < 2; axis++) {
        p->pool[axis] = 2;
        p->in[axis] = 2 * p->out[axis] + up_to(t, 2) - 1;
    }
    p->lane_pixels = draw_one_in(t, 3) ? up_to(t, 12) : 2 * width;
}

/* The same without the pool. Extreme weights are too heavy for it at the most channels. With fewer
 * channels and filters only AVX2 takes it, in lanes of any length. */
static void draw_winograd_geometry(trial *t, chm_conv_params *p)
{
    bool small = draw_one_in(t, 2);
    uint32_t height = 3 + up_to(t, small ? 14 : 9), width = small ? up_to(t, 50) : 10 + up_to(t, 6);
    uint32_t channels = small ? 4 * up_to(t, 10) : draw_one_in(t, 2) ? 128 : 44 + 4 * up_to(t, 20);
    uint32_t filters = small ? up_to(t, 40) : 63 + up_to(t, 20);
    typical_geometry(p, &(family){false, 0, height, width, channels, filters, 3, 0});
    p->maxout = small ? up_to(t, 2) : 1;
    p->before[0] = up_to(t, 3) - 1;
    p->lane_pixels = small ? up_to(t, 200) : 8 * width;
}

/* Few random layers have enough pixels for each of the tiles that are rounded in registers. */
static void draw_tiled_geometry(trial *t, chm_conv_params *p)
{
    uint32_t height = up_to(t, 2), width = 5 + up_to(t, 12), channels = 4 * up_to(t, 4);
    uint32_t filters = up_to(t, 128), size = up_to(t, 2), pool = up_to(t, 2);
    typical_geometry(p, &(family){false, 0, height, width, channels, filters, size, 0});
    p->maxout = up_to(t, 2);
    for (int axis = 0; axis < 2; axis++) {
        p->pool[axis] = pool;
        p->in[axis] *= pool;
    }
}

/* Likewise a dense layer of one pixel. Some have more filters than a block has sums. */
static void draw_vector_geometry(trial *t, chm_conv_params *p)
{
    bool wide = CHM_HOST && draw_one_in(t, 4);
    uint32_t channels = 4 * up_to(t, wide ? 4 : 40),
             filters = up_to(t, wide ? 2 * CHM_BLOCK_SUMS : 150);
    typical_geometry(p, &(family){false, 0, 1, 1, channels, filters, 1, 0});
}

/* Makes a layer one that fused kernels take, which few random ones are. */
static void suit_fusing(chm_conv_params *p, bool depthwise)
{
    p->maxout = p->pool[0] = p->pool[1] = 1;
    p->filters = chm_whole_tiles(p->filters, depthwise ? 8 : 4);
    if (depthwise)
        p->channels = p->filters;
}

/* As a trained model's input: near the zero point, but for a few outliers. */
static void calm_input(trial *t, chm_conv_params *p, bool typical)
{
    bool rectified = draw_one_in(t, 2);
    p->input_zero = rectified ? INT8_MIN : draw_between(t, -8, 8);
    calm_operand(t, CHM_CONV_INPUT, rectified, typical ? 4096 : 8U << draw_between(t, 0, 5));
}

static void draw_weights(trial *t, const chm_conv_params *p, chimera_type type, uint32_t filters,
                         bool light, bool typical)
{
    uint32_t depth = chm_filter_depth(p), tile = p->tiling.channels * p->tiling.depth;
    bool product = !chm_is_depthwise(p);
    uint32_t used = product ? p->size[1] * p->channels : p->size[0];
    uint32_t period = product ? p->row_depth : depth / p->size[1];
    uint32_t end = period * p->size[product ? 0 : 1];
    void *weights = draw_operand(t, CHM_CONV_WEIGHTS, type, (size_t)filters * depth);
    /* With extreme weights, some filters are just too heavy. */
    int32_t divisor = (int32_t)(used * p->size[product ? 0 : 1]);
    for (uint32_t i = 0; light && i < filters * depth; i++)
        chm_put(weights, type, i, chm_get(weights, type, i) / divisor);
    /* Most quantisers stop at -127, and some kernels have a quicker way for that. */
    bool symmetric = type == CHIMERA_INT8 && (typical || draw_one_in(t, 2));
    for (uint32_t i = 0; symmetric && i < filters * depth; i++)
        if (chm_get(weights, type, i) == INT8_MIN)
            chm_put(weights, type, i, -INT8_MAX);
    for (uint32_t i = 0; (used < period || end < depth) && i < filters * depth; i++) {
        uint32_t k = i / tile * p->tiling.depth % depth + i % p->tiling.depth;
        if (k % period >= used || k >= end)
            chm_put(weights, type, i, 0);
    }
}

static void draw_packed_filters(trial *t, chm_packed_conv_params *p, uint32_t filters,
                                uint32_t typical_bits)
{
    const chm_tile_shape tile = chm_filter_tile(&p->conv);
    p->held_filters = typical_bits ? CHM_BLOCK_CHANNELS : tile.channels * up_to(t, 5);
    p->packing =
        draw_packed_tiles(t, CHM_CONV_WEIGHTS, filters / tile.channels, tile, typical_bits);
}

/* Mostly factors that keep results in range, so that a wrong sum shows; but also any at all, and
 * round ones that make ties. Most are as a compiler writes them, some of those tiny or 0. */
static void draw_factors(trial *t, const chm_conv_params *p, uint32_t count, int32_t usual_shift,
                         bool typical, bool fused)
{
    int32_t *bias = draw_operand(t, CHM_CONV_BIAS, CHIMERA_INT32, (size_t)count * p->maxout);
    int32_t *multipliers = draw_operand(t, CHM_CONV_MULTIPLIERS, CHIMERA_INT32, count);
    uint8_t *shifts = draw_operand(t, CHM_CONV_SHIFTS, CHIMERA_UINT8, count);
    bool wild = !typical && !fused && draw_one_in(t, 5), ties = !typical && draw_one_in(t, 4);
    int32_t top_bit = typical || fused || !draw_one_in(t, 4) ? 1 << 30 : 0;
    bool spread = !typical && draw_one_in(t, 3);
    for (uint32_t i = 0; i < count; i++) {
        multipliers[i] = ties ? 1 << 30 : (multipliers[i] & INT32_MAX) | top_bit;
        if (!wild)
            shifts[i] =
                (uint8_t)(spread ? draw_between(t, 33, 63) : usual_shift + draw_between(t, -2, 2));
        if (spread && draw_one_in(t, 4)) {
            shifts[i] = (uint8_t)(draw_one_in(t, 2) ? 31 : draw_between(t, 62, 63));
            multipliers[i] = shifts[i] == 31 ? 0 : multipliers[i] >> 1;
        }
    }
    for (uint32_t i = 0; !wild && i < count * p->maxout; i++)
        bias[i] >>= spread ? draw_between(t, 0, 18) : 18;
}

static chimera_type draw_output(trial *t, chm_conv_params *p, bool typical, bool short_sums,
                                bool fused)
{
    static const chimera_type types[] = {CHIMERA_INT8, CHIMERA_INT8, CHIMERA_INT16, CHIMERA_FX32};
    chimera_type type = types[typical || fused ? 2 * short_sums : draw_between(t, 0, 3)];
    int32_t bits = 8 * (int32_t)chm_type_size(type);
    uint32_t pixels = p->batches * p->out[0] * p->out[1];
    draw_operand(t, CHM_CONV_OUTPUT, type, (size_t)pixels * chm_output_channels(p));
    p->output_zero = type == CHIMERA_INT8 ? draw_between(t, -128, 127) : 0;
    p->high = INT32_MAX >> (32 - bits);
    p->low = draw_one_in(t, 3) && !typical ? p->output_zero : -p->high - 1;
    if (!typical && draw_one_in(t, 4))
        p->high = draw_between(t, p->low, p->high);
    if (!typical && type == CHIMERA_INT8 && draw_one_in(t, 4)) {
        p->add = (chm_add_rule){{draw_between(t, 0, 9000), 5000}, 77, 13, -100, 127};
        draw_operand(t, CHM_CONV_ADDEND, type, (size_t)pixels * chm_output_channels(p));
    }
    if (!typical && type == CHIMERA_INT8 && draw_one_in(t, 4))
        draw_operand(t, CHM_CONV_ENTRIES, type, 256);
    p->tflite = typical ? !short_sums : draw_one_in(t, 2);
    uint32_t factors = chm_group_count(p) * chm_whole_tiles(p->filters, p->tiling.channels);
    draw_factors(t, p, factors, 48 - bits + 8 * short_sums, typical, fused);
    return type;
}

static void draw_drops(trial *t, uint32_t count, chimera_type input, chimera_type weights,
                       bool none)
{
    uint8_t *drops = draw_operand(t, CHM_CONV_DROPS, CHIMERA_UINT8, count);
    int32_t usual = 8 * (int32_t)(chm_type_size(input) + chm_type_size(weights) - 2);
    if (none)
        chm_memset(drops, 0, count);
    else if (!draw_one_in(t, 6))
        for (uint32_t i = 0; i < count; i++)
            drops[i] = (uint8_t)(usual + draw_between(t, 0, 1));
}

/* The first input pixel under an output pixel's window, or one before it. */
static uint32_t first_pixel_read(const chm_conv_params *p, uint32_t pixel)
{
    uint32_t place[2] = {pixel / p->out[1] % p->out[0], pixel % p->out[1]};
    for (int axis = 0; axis < 2; axis++) {
        int32_t start = (int32_t)(place[axis] * p->pool[axis] * p->stride[axis] - p->before[axis]);
        place[axis] = (uint32_t)chm_clamp(start, 0, (int32_t)p->in[axis] - 1);
    }
    return (pixel / p->out[1] / p->out[0] * p->in[0] + place[0]) * p->in[1] + place[1];
}

/* As close as conv.h allows: each lane's output ends before all that it and later lanes read. */
static uint32_t least_lag(const chm_conv_params *p, uint32_t input_size, uint32_t output_size)
{
    uint32_t first_read = UINT32_MAX, lag = 0;
    for (uint32_t pixel = chm_output_pixels(p); pixel-- > 0;) {
        first_read = chm_min(first_read, first_pixel_read(p, pixel) * chm_group_count(p) *
                                             p->channels * input_size);
        uint32_t lane = pixel / p->lane_pixels;
        uint32_t written = (lane * p->lane_pixels + chm_lane_pixels(p, lane)) *
                           chm_output_channels(p) * output_size;
        lag = written > first_read ? chm_max(lag, written - first_read) : lag;
    }
    return lag;
}

static chm_conv_params *draw_layer(trial *t, bool typical, const family *f)
{
    static const chimera_type inputs[] = {CHIMERA_INT8, CHIMERA_INT16, CHIMERA_FX32};
    chm_conv_params *p = draw_params(t, f->bits ? sizeof(chm_packed_conv_params) : sizeof *p);
    const bool tiled =
        CHM_X86 && !typical && !f->depthwise && !f->input && !f->bits && draw_one_in(t, 3);
    if (typical)
        typical_geometry(p, f);
    else if (tiled)
        draw_tiled_geometry(t, p);
    else if (!f->depthwise && !f->input && draw_one_in(t, 10))
        draw_pooled_geometry(t, p);
    else if (CHM_X86 && f->size == 3 && !f->depthwise && !f->input && draw_one_in(t, 6))
        draw_winograd_geometry(t, p);
    else if (!f->depthwise && !f->input && draw_one_in(t, 10))
        draw_vector_geometry(t, p);
    else
        draw_geometry(t, p, f->depthwise);
    const bool fused = CHM_FUSES && !typical && !f->input && !f->bits && draw_one_in(t, 2);
    if (fused)
        suit_fusing(p, f->depthwise);
    if (f->depthwise)
        p->groups = CHM_DEPTHWISE_GROUPS;
    p->tiling = draw_tiling(t, f, typical || tiled);
    p->step_filters = p->tiling.channels * (typical ? 64 : up_to(t, 6));
    if (f->bits) /* Random codes leave no room for padding. */
        p->channels = chm_whole_tiles(p->channels, p->tiling.depth);
    p->row_depth = p->size[1] * p->channels;
    if (draw_one_in(t, 2))
        p->row_depth = chm_whole_tiles(p->row_depth, p->tiling.depth);

    chimera_type input = CHIMERA_INT8, weights = CHIMERA_INT8;
    if (f->input) {
        input = typical ? f->input : inputs[draw_between(t, f->bits != 0, 2)];
        if (!f->bits && (typical ? input == CHIMERA_FX32 : draw_one_in(t, 2)))
            weights = CHIMERA_INT16;
    }
    uint32_t groups = chm_group_count(p);
    uint32_t factors = groups * chm_whole_tiles(p->filters, p->tiling.channels);
    p->input_zero = input == CHIMERA_INT8 ? draw_between(t, -128, 127) : 0;
    size_t count = (size_t)p->batches * p->in[0] * p->in[1] * groups * p->channels;
    draw_operand(t, CHM_CONV_INPUT, input, count);
    if (CHM_X86 && input == CHIMERA_INT8 && (typical || draw_one_in(t, 2)))
        calm_input(t, p, typical);
    bool light = input == CHIMERA_INT16 && weights == CHIMERA_INT16 && draw_one_in(t, 2);
    if (f->bits)
        draw_packed_filters(t, (chm_packed_conv_params *)p, factors * p->maxout,
                            typical ? f->bits : 0);
    else
        draw_weights(t, p, weights, factors * p->maxout, light, typical);
    /* The compiler seldom drops bits from products of 24. */
    bool short_sums = (chm_wide_patch_size(input, weights) == 2 || light ||
                       (f->input && draw_one_in(t, 4) && !typical)) &&
                      (typical || !draw_one_in(t, 3));
    chimera_type output = draw_output(t, p, typical, short_sums && !fused, fused || tiled);
    draw_trailing(t, CHM_CONV_INPUT, least_lag(p, chm_type_size(input), chm_type_size(output)));
    if (f->input)
        draw_drops(t, factors, input, weights, short_sums);
    draw_work(t, p->out[0] * p->out[1] * p->filters * p->size[0] * p->size[1] *
                     (f->depthwise ? 1 : p->channels));
    return p;
}

static void draw_3x3(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, 0, 16, 16, 32, 32, 3, 0});
}

/* Long runs of the largest products, for kernels that keep partial sums in few bits. */
static void draw_largest_sums(trial *t)
{
    const size_t pixels = 7, filters = 16, channels = 16 * (size_t)up_to(t, 20);
    draw_layer(t, true, &(family){false, 0, 1, pixels, (uint32_t)channels, filters, 1, 0});
    int8_t *weights = draw_operand(t, CHM_CONV_WEIGHTS, CHIMERA_INT8, filters * channels);
    int8_t *input = draw_operand(t, CHM_CONV_INPUT, CHIMERA_INT8, pixels * channels);
    chm_memset(weights, draw_one_in(t, 4) ? INT8_MAX : INT8_MIN, filters * channels);
    for (size_t i = 0; i < pixels; i++)
        chm_memset(input + i * channels, draw_one_in(t, 3) ? INT8_MAX : INT8_MIN, channels);
}

static void draw_1x1(trial *t, bool typical)
{
    if (!typical && draw_one_in(t, 4))
        draw_largest_sums(t);
    else
        draw_layer(t, typical, &(family){false, 0, 1, 125, 64, 64, 1, 0});
}

static void draw_matrix(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, 0, 1, 161, 256, 256, 1, 0});
}

static void draw_vector(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, 0, 1, 1, 640, 128, 1, 0});
}

static void draw_asymmetric(trial *t, bool typical)
{
    chm_conv_params *p = draw_layer(t, typical, &(family){false, 0, 1, 161, 256, 256, 1, 0});
    p->maxout = 1;
    size_t count = (size_t)p->groups * chm_whole_tiles(p->filters, p->tiling.channels);
    int8_t *zeros = draw_operand(t, CHM_CONV_DROPS, CHIMERA_INT8, count);
    for (size_t i = 0, rarity = up_to(t, 3); i < count; i++)
        if (!draw_one_in(t, (int32_t)(rarity * rarity)))
            zeros[i] = 0;
}

static void draw_packed(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, 0, 1, 161, 256, 256, 1, 3});
}

static void draw_packed_wide(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, CHIMERA_INT16, 1, 161, 256, 256, 1, 4});
}

static void draw_depthwise(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){true, 0, 25, 5, 64, 64, 3, 0});
}

static void draw_depthwise_5x5(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){true, 0, 14, 14, 240, 240, 5, 0});
}

static void draw_wide_matrix(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, CHIMERA_INT16, 1, 161, 256, 256, 1, 0});
}

static void draw_wide_5x5(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){true, CHIMERA_INT16, 14, 14, 240, 240, 5, 0});
}

static void draw_wide_int16(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, CHIMERA_INT16, 16, 16, 32, 32, 3, 0});
}

static void draw_wide_fx32(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){false, CHIMERA_FX32, 16, 16, 32, 32, 3, 0});
}

static void draw_wide_depthwise(trial *t, bool typical)
{
    draw_layer(t, typical, &(family){true, CHIMERA_INT16, 25, 5, 64, 64, 3, 0});
}

const subject conv_3x3_subject = {"conv_3x3", &chimera_op_conv, draw_3x3};
const subject conv_1x1_subject = {"conv_1x1", &chimera_op_conv, draw_1x1};
const subject conv_matrix_subject = {"conv_matrix", &chimera_op_conv, draw_matrix};
const subject conv_vector_subject = {"conv_vector", &chimera_op_conv, draw_vector};
const subject asymmetric_conv_subject = {"asymmetric_conv", &chimera_op_asymmetric_conv,
                                         draw_asymmetric};
const subject packed_conv_subject = {"packed_conv", &chimera_op_packed_conv, draw_packed};
const subject packed_wide_subject = {"packed_wide", &chimera_op_packed_wide_conv, draw_packed_wide};
const subject depthwise_subject = {"depthwise", &chimera_op_depthwise, draw_depthwise};
const subject depthwise_5x5_subject = {"depthwise_5x5", &chimera_op_depthwise, draw_depthwise_5x5};
const subject wide_matrix_subject = {"wide_matrix", &chimera_op_wide_conv, draw_wide_matrix};
const subject wide_5x5_subject = {"wide_depthwise_5x5", &chimera_op_wide_conv, draw_wide_5x5};
const subject wide_int16_subject = {"wide_int16", &chimera_op_wide_conv, draw_wide_int16};
const subject wide_fx32_subject = {"wide_fx32", &chimera_op_wide_conv, draw_wide_fx32};
const subject wide_depthwise_subject = {"wide_depthwise", &chimera_op_wide_conv,
                                        draw_wide_depthwise};
