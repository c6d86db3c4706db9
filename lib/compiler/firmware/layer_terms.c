/* The terms of convolutions and dense layers, which gather patches, multiply them by blocks of
 * filters, and round the sums. */
#include "lib/compiler/firmware/terms.h"

#include "ops/conv/geometry.h"
#include "ops/conv/wide_conv.h"
#include "ops/core/codes.h"
#include "ops/packed/packed_conv.h"
#include "ops/product/dense.h"

enum {
    BLOCK_CHANNELS = CHM_BOARD_BLOCK_CHANNELS,
    /* Native factors with other shifts are rounded by slower code. */
    LEAST_QUICK_SHIFT = 33,
    MOST_QUICK_SHIFT = 54
};

/* The rows that are left over when a kernel takes `part` at once. */
static double left_over(chm_cut c, uint32_t part)
{
    const uint32_t whole = c.rows / c.lane;
    return (double)whole * (c.lane % part) + c.rows % c.lane % part;
}

/* The int8 kernel, for `sums` sums of each row. */
static void count_product(chm_tally *t, const chm_tiling *tiling, chm_cut rows, double sums,
                          uint32_t depth, double calls)
{
    const double lone = left_over(rows, t->board->pixels), tiled = rows.rows - lone;
    chm_in_loop(t, "product");
    chm_count_term(t, "mac", tiled * sums * depth);
    chm_count_term(t, "sum", tiled * sums);
    chm_count_term(t, "odd mac", tiled * sums * (depth % 16));
    chm_count_term(t, "lone mac", lone * sums * depth);
    chm_count_term(t, "lone odd mac", lone * sums * (depth % (4 * tiling->depth)));
    chm_count_term(t, "lone sum", lone * sums);
    chm_count_term(t, "pass", (tiled / t->board->pixels + lone) * calls);
}

/* The share of an axis's windows that reach into the padding. */
static double share_on_edge(const chm_conv_params *p, int axis)
{
    const double windows = (double)p->out[axis] * p->pool[axis], stride = p->stride[axis];
    const double end = (windows - 1) * stride + (p->size[axis] - 1.0) * p->dilation[axis] + 1;
    const double after = fmax(end - p->before[axis] - p->in[axis], 0);
    return fmin((ceil(p->before[axis] / stride) + ceil(after / stride)) / windows, 1);
}

static void count_gathering(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const unsigned size = chm_size_of(t, CHM_CONV_INPUT);
    const double each = (double)p->groups * p->pool[0] * p->pool[1], patches = each * pixels.rows;
    const double lanes = chm_parts_of(pixels, pixels.lane), depth = chm_filter_depth(p);
    chm_in_loop(t, "patches");
    chm_count_term(t, "lane", lanes * p->groups);
    if ((p->batches | p->out[0] | p->groups | p->size[0] | p->size[1] | p->stride[1] |
         p->pool[1]) == 1 &&
        depth == p->channels) {
        chm_count_term(t, "byte", patches * depth * size);
        return;
    }
    const uint32_t together = p->groups == 1 && p->dilation[1] == 1 ? p->size[1] : 1;
    const uint32_t bytes = together * p->channels * size;
    const double runs = patches * p->size[0] * p->size[1] / together;
    const double edges = patches * share_on_edge(p, 1);
    const double padded = patches - (patches - edges) * (1 - share_on_edge(p, 0));
    const double rows = (double)p->batches * p->out[0];
    const double stretches =
        each * (p->out[1] % pixels.lane && pixels.lane % p->out[1] ? lanes + rows - 1
                                                                   : fmax(lanes, rows)) +
        edges;
    chm_count_term(t, "stretch", stretches);
    chm_count_term(t, "row of a stretch", stretches * runs / patches);
    chm_count_term(t, "run", runs);
    chm_count_term(t, "vector", runs * ceil(bytes / 16.0));
    chm_count_term(t, p->channels * size % 4 ? "odd byte" : "byte", runs * bytes);
    chm_count_term(t, "byte of a short run", runs * (bytes < 16 ? bytes : 0));
    chm_count_term(t, "padded patch", padded);
    chm_count_term(t, "padded byte", padded * depth * size);
}

/* Per pixel: the sums with slow factors, and those in a block with one that is too large. */
static void count_slow_factors(const chm_tally *t, const chm_conv_params *p, double pixels)
{
    const uint8_t *shifts = t->call.data[CHM_CONV_SHIFTS];
    const uint32_t padded = chm_whole_tiles(p->filters, p->tiling.channels);
    double slow = 0, beside_large = 0;
    for (uint32_t group = 0; shifts && group < chm_group_count(p); group++, shifts += padded) {
        for (uint32_t first = 0; first < p->filters; first += BLOCK_CHANNELS) {
            const uint32_t count = chm_min(BLOCK_CHANNELS, p->filters - first);
            bool large = false;
            for (uint32_t c = first; c < first + count; c++) {
                slow +=
                    shifts[c] < LEAST_QUICK_SHIFT || (!p->tflite && shifts[c] > MOST_QUICK_SHIFT);
                large |= shifts[c] < LEAST_QUICK_SHIFT - 1;
            }
            beside_large += large ? count : 0;
        }
    }
    chm_count_term(t, "slow factor", pixels * slow);
    chm_count_term(t, pixels == 1 ? "lone, beside a large factor" : "beside a large factor",
                   pixels * beside_large);
}

static void count_epilogue(chm_tally *t, const chm_conv_params *p)
{
    const double results = (double)chm_output_pixels(p) * chm_output_channels(p);
    chm_in_loop(t, "epilogue");
    chm_count_term(t, "addend", t->call.bytes[CHM_CONV_ADDEND] ? results : 0);
    chm_count_term(t, "entry", t->call.bytes[CHM_CONV_ENTRIES] ? results : 0);
}

/* Whether the board rounds the layer's sums in registers. */
static bool is_fused(const chm_tally *t, uint32_t channels)
{
    return (t->op == CHM_OP_CONV || t->op == CHM_OP_DEPTHWISE) && t->board->fused_channels &&
           t->call.data[CHM_CONV_MULTIPLIERS] && t->call.data[CHM_CONV_SHIFTS] &&
           chm_suits_fusing(&t->call, channels);
}

static void count_fused_rounding(chm_tally *t, const chm_conv_params *p, double pixels)
{
    const double results = pixels * chm_output_channels(p);
    const bool clamps = p->low != INT8_MIN || p->high != INT8_MAX;
    chm_in_loop(t, "fused rounding");
    chm_count_term(t, "channel", chm_output_channels(p));
    chm_count_term(t, "tflite, signed", p->tflite && p->low < p->output_zero ? results : 0);
    chm_count_term(t, "clamp", clamps ? results : 0);
    chm_count_term(t, "clamped row", clamps ? pixels * chm_group_count(p) : 0);
}

/* `width` is the channels of a block. */
static void count_rounding(chm_tally *t, const chm_conv_params *p, double blocks, uint32_t width)
{
    const double pixels = chm_output_pixels(p), results = pixels * chm_output_channels(p);
    const double groups = chm_group_count(p), across = groups * chm_divide_up(p->filters, width);
    chm_in_loop(t, "round to %u", chm_size_of(t, CHM_CONV_OUTPUT));
    chm_count_term(t, pixels == 1 ? "lone result" : "result", results);
    chm_count_term(t, "block", blocks * across);
    chm_count_term(t, "channel of a block", pixels == 1 ? 0 : blocks * chm_output_channels(p));
    chm_count_term(t, "odd run", p->filters % 4 ? pixels * groups : 0);
    if (chm_size_of(t, CHM_CONV_OUTPUT) > 1)
        return;
    chm_count_term(t, p->low < p->output_zero ? "tflite, signed" : "tflite", p->tflite * results);
    if (p->low != INT8_MIN || p->high != INT8_MAX) {
        chm_count_term(t, "clamp", results);
        chm_count_term(t, "clamped row", pixels * across);
    }
    count_slow_factors(t, p, pixels);
}

/* Narrow blocks hold more pixels. */
static uint32_t block_pixels(const chm_tally *t, const chm_conv_params *p, uint32_t width)
{
    const uint32_t pitch = chm_whole_tiles(chm_min(p->filters, width), p->tiling.channels);
    return t->board->block_pixels * (pitch <= BLOCK_CHANNELS / 4   ? 4
                                     : pitch <= BLOCK_CHANNELS / 2 ? 2
                                                                   : 1);
}

static void count_channels(const chm_tally *t, const chm_conv_params *p, double blocks,
                           uint32_t channels)
{
    const double pixels = blocks * chm_output_pixels(p), taps = (double)p->size[0] * p->size[1];
    chm_count_term(t, "pixel", pixels);
    chm_count_term(t, "tap", pixels * taps);
    chm_count_term(t, "sum", pixels * channels);
    chm_count_term(t, "mac", pixels * channels * taps);
}

static void depthwise_terms(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const uint32_t room = block_pixels(t, p, BLOCK_CHANNELS), rest = p->filters % BLOCK_CHANNELS;
    const uint32_t whole = p->filters / BLOCK_CHANNELS;
    const double rows = (double)p->batches * p->out[0];
    const double blocks = fmax(chm_parts_of(pixels, room),
                               p->out[1] * 2 > room ? rows * chm_divide_up(p->out[1], room) : 0);
    chm_in_loop(t, "depthwise");
    chm_count_term(t, "block", blocks * (whole + (rest > 0)));
    chm_count_term(t, "strip", fmax(blocks, rows) * (whole + (rest > 0)));
    if (t->op == CHM_OP_WIDE_CONV) {
        const double inside = (1 - share_on_edge(p, 0) / 3) * (1 - share_on_edge(p, 1) / 3);
        chm_in_loop(t, "wide depthwise %u by %u", chm_size_of(t, CHM_CONV_INPUT),
                    chm_size_of(t, CHM_CONV_WEIGHTS));
        count_channels(t, p, whole * inside, BLOCK_CHANNELS);
        count_channels(t, p, rest ? inside : 0, rest);
    } else {
        const char *window = p->size[0] != 3 ? "any" : p->size[1] == 3 ? "3x3" : "3 rows";
        chm_in_loop(t, "depthwise %s", window);
        count_channels(t, p, whole, BLOCK_CHANNELS);
        chm_in_loop(t, "depthwise %s, %s", p->size[0] == 3 ? "3 rows" : "any",
                    rest % 4   ? "odd"
                    : rest % 8 ? "fours"
                               : "eight");
        count_channels(t, p, rest > 0, rest);
    }
    count_rounding(t, p, blocks, BLOCK_CHANNELS);
}

/* Taps are listed for 16 channels at a time, and summed in rounds of four. */
static void fused_depthwise_terms(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const double taps = (double)p->size[0] * p->size[1], sums = (double)pixels.rows * p->filters;
    const double lanes = chm_parts_of(pixels, pixels.lane), rows = (double)p->batches * p->out[0];
    const double across = chm_divide_up(p->filters, BLOCK_CHANNELS),
                 lists = across * fmax(lanes, rows);
    chm_in_loop(t, "fused depthwise");
    chm_count_term(t, "sum", sums);
    chm_count_term(t, "mac", sums * taps);
    chm_count_term(t, "padded mac", sums * fmax(chm_rounded_up(taps - 1, 4), 4));
    chm_count_term(t, "weight of a lane", lanes * p->filters * taps);
    chm_count_term(t, "block", lanes * across);
    chm_count_term(t, "row of a list", lists * p->size[0] * fmin(p->dilation[1], p->out[1]));
    chm_count_term(t, "listed tap", across * pixels.rows * p->size[0] * p->stride[1]);
    chm_count_term(t, "tap of a large window", taps > 9 ? sums * taps : 0);
    count_fused_rounding(t, p, pixels.rows);
}

void chm_count_unpacking(chm_tally *t, const chm_packing *packing, chm_tile_shape tile,
                         double tiles)
{
    const uint32_t each = tile.channels * tile.depth, rest = each % CHM_CHUNK_CODES;
    chm_in_loop(t, "unpack");
    chm_count_term(t, "tile", rest || packing->block ? tiles : 0);
    chm_count_term(t, "scaled weight", packing->block ? tiles * each : 0);
    chm_in_loop(t, "unpack %u bits", (unsigned)packing->bits);
    chm_count_term(t, "weight", tiles * (each - rest));
    chm_count_term(t, "odd weight", tiles * chm_whole_tiles(rest, CHM_CODE_MULTIPLE));
}

/* The filters of a block. */
static uint32_t block_width(const chm_tally *t, chm_cut pixels)
{
    if (t->op == CHM_OP_PACKED_CONV || t->op == CHM_OP_PACKED_WIDE_CONV)
        return chm_min(((const chm_packed_conv_params *)t->call.params)->held_filters,
                       BLOCK_CHANNELS);
    const bool lone = pixels.lane == 1 && t->op != CHM_OP_ASYMMETRIC_CONV;
    return BLOCK_CHANNELS * (lone ? t->board->block_pixels : 1);
}

static void count_wide_product(chm_tally *t, double elements, double sums, uint32_t depth)
{
    const unsigned weights = chm_size_of(t, CHM_CONV_WEIGHTS);
    const unsigned size =
        chm_wide_patch_size(t->call.types[CHM_CONV_INPUT], t->call.types[CHM_CONV_WEIGHTS]);
    chm_count_term(t, "widened element", size > chm_size_of(t, CHM_CONV_INPUT) ? elements : 0);
    chm_in_loop(t, "wide product %u by %u", size, weights);
    chm_count_term(t, "mac", sums * depth);
    chm_count_term(t, "sum", sums);
}

/* The int8 kernel's own form of the patches. */
static void count_arranging(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const double depth = (double)p->groups * chm_filter_depth(p),
                 positions = (double)p->pool[0] * p->pool[1];
    chm_count_term(t, "arranged element", pixels.rows * positions * depth);
    chm_count_term(t, "element of a lane",
                   pixels.lane >= 4 ? chm_parts_of(pixels, pixels.lane) * depth : 0);
    chm_count_term(t, "lone element", left_over(pixels, t->board->pixels) * positions * depth);
}

static void fused_product_terms(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const uint32_t depth = chm_filter_depth(p), filters = chm_output_channels(p);
    const double lone = left_over(pixels, t->board->pixels), tiled = pixels.rows - lone;
    count_gathering(t, p, pixels);
    count_arranging(t, p, pixels);
    chm_in_loop(t, "fused product");
    chm_count_term(t, "mac", tiled * filters * depth);
    chm_count_term(t, "sum", tiled * filters);
    chm_count_term(t, "lone mac", lone * filters * depth);
    chm_count_term(t, "lone odd mac", lone * filters * (depth % (4 * p->tiling.depth)));
    chm_count_term(t, "lone sum", lone * filters);
    chm_count_term(t, "pass", (tiled / t->board->pixels + lone) * p->groups);
    count_fused_rounding(t, p, pixels.rows);
}

static void product_terms(chm_tally *t, const chm_conv_params *p, chm_cut pixels)
{
    const uint32_t depth = chm_filter_depth(p), width = block_width(t, pixels);
    const double positions = (double)p->pool[0] * p->pool[1], sets = positions * p->maxout;
    const double filters = (double)p->groups * chm_whole_tiles(p->filters, p->tiling.channels);
    const double across = (double)p->groups * chm_divide_up(p->filters, width);
    const double lanes = chm_parts_of(pixels, pixels.lane),
                 blocks = chm_parts_of(pixels, block_pixels(t, p, width));
    const double patches = positions * p->groups * pixels.rows, sums = sets * filters * pixels.rows;
    if (t->op == CHM_OP_ASYMMETRIC_CONV) {
        chm_count_term(t, "element", patches * depth);
        chm_count_term(t, "patch", patches);
        chm_count_term(t, "sum", sums);
        chm_count_term(t, "channel of a block", blocks * sets * filters);
        chm_count_term(t, "lane", lanes * p->groups);
    } else if (t->op == CHM_OP_PACKED_CONV || t->op == CHM_OP_PACKED_WIDE_CONV) {
        const chm_packed_conv_params *packed = t->call.params;
        chm_count_term(t, "part", lanes * across);
        chm_count_unpacking(t, &packed->packing, chm_filter_tile(p),
                            lanes * p->maxout * filters / p->tiling.channels);
    }
    count_gathering(t, p, pixels);
    if (t->op == CHM_OP_WIDE_CONV || t->op == CHM_OP_PACKED_WIDE_CONV) {
        count_wide_product(t, patches * depth, sums, depth);
    } else {
        count_arranging(t, p, pixels);
        count_product(t, &p->tiling, pixels, sets * filters, depth, sets * across);
        chm_count_term(t, "block", blocks * sets * across);
        chm_count_term(t, "maximum", sums - filters * pixels.rows);
    }
    count_rounding(t, p, blocks, width);
}

void chm_layer_terms(chm_tally *t)
{
    const chm_conv_params *p = t->call.params; /* the first field of a packed op's params too */
    const chm_cut pixels = {chm_output_pixels(p), chm_min(p->lane_pixels, chm_output_pixels(p))};
    if (!pixels.rows)
        return;
    if (chm_is_depthwise(p))
        (is_fused(t, t->board->fused_channels) ? fused_depthwise_terms : depthwise_terms)(t, p,
                                                                                          pixels);
    else
        (is_fused(t, p->tiling.channels) ? fused_product_terms : product_terms)(t, p, pixels);
    count_epilogue(t, p);
}

void chm_dense_terms(chm_tally *t)
{
    const chm_dense_params *p = t->call.params;
    const chm_cut rows = {p->rows, chm_min(p->lane_rows, p->rows)};
    const uint32_t depth = chm_dense_depth(p), terms = p->input_planes + p->weight_planes - 1;
    const double filters = chm_whole_tiles(p->filters, p->tiling.channels);
    const double across = ceil(filters / (terms == 1 ? BLOCK_CHANNELS : BLOCK_CHANNELS / 4));
    const double elements = (double)p->rows * depth, results = (double)p->rows * p->filters;
    chm_count_term(t, "row", p->rows);
    chm_count_term(t, "element", elements);
    chm_count_term(t, "butterfly", elements * log2(p->rotation));
    chm_count_term(t, "low element", elements * (p->input_planes - 1));
    chm_count_term(t, "result", results);
    chm_count_term(t, "low sum", results * (terms - 1));
    chm_count_term(t, "row of a block", p->rows * across);
    chm_count_term(t, "block", chm_parts_of(rows, t->board->block_pixels) * across * terms);
    count_product(t, &p->tiling, rows, filters * terms, depth, across * terms);
}
