#include "lib/compiler/lower/conv/packed.h"

#include "lib/compiler/lower/conv/tuning.h"

/* ---- Tuning ---- */

enum {
    PACKED_STEP_MACS = 200000,
    PACKED_WIDE_STEP_MACS = 70000,
    UNPACKING_PIXELS = 4, /* whose products take as long as unpacking can */
    PACKED_SCRATCH_SHARE = 6,
    HOST_HELD_FILTERS = 64,
    SMALL_HELD_FILTERS = 16
};

/* Each lane unpacks every weight, so lanes are longer than a plain layer's, and of even length. */
static uint32_t packed_lane(const chm_conv_tuning *t, const chm_conv_params *p, uint32_t patch_size)
{
    const uint32_t pixels = chm_output_pixels(p), unit = t->fewest_pixels;
    uint32_t inputs = p->batches * p->in[0] * p->in[1] * p->groups * p->channels;
    uint32_t data =
        chm_times(inputs + pixels * chm_output_channels(p), patch_size / p->tiling.spread);
    uint32_t scratch = chm_min(data / PACKED_SCRATCH_SHARE, 3 * t->most_scratch);
    uint32_t each = chm_times(chm_times(p->pool[0] * p->pool[1], chm_filter_depth(p)), patch_size);
    uint32_t wanted =
        chm_min(t->even_pixels / (p->pool[0] * p->pool[1]), t->most_scratch * 3 / 2 / each);
    uint32_t most = chm_max(chm_min(scratch / each, 4 * t->even_pixels), wanted);
    most = chm_max(most / unit, 1) * unit;
    return chm_min(chm_divide_up(chm_divide_up(pixels, chm_divide_up(pixels, most)), unit) * unit,
                   pixels);
}

static uint32_t held_filters(const chm_target *target, const chm_conv_params *p)
{
    const uint32_t room = target->conv.most_scratch / 2;
    uint32_t held = target->threads ? HOST_HELD_FILTERS : SMALL_HELD_FILTERS;
    while (held > p->tiling.channels && chm_times(held * p->maxout, chm_filter_depth(p)) > room)
        held /= 2;
    return chm_min(held, chm_whole_tiles(p->filters, p->tiling.channels));
}

chm_packed_conv_params chm_tune_packed_conv(const chm_target *target, chm_conv_params *p,
                                            uint32_t wide)
{
    chm_lengthen_rows(p);
    p->tiling = wide ? target->conv.wide_product : target->conv.product;
    p->row_depth = p->size[1] * p->channels;
    p->lane_pixels = packed_lane(&target->conv, p, wide ? wide : p->tiling.spread);
    const uint32_t held = held_filters(target, p);
    const uint32_t patches = p->lane_pixels * p->pool[0] * p->pool[1] + UNPACKING_PIXELS;
    const uint32_t macs = chm_times(patches * p->maxout, chm_filter_depth(p));
    const uint32_t filters = (wide ? PACKED_WIDE_STEP_MACS : PACKED_STEP_MACS) / macs;
    const uint32_t unit = filters >= held || target->threads ? held : p->tiling.channels;
    p->step_filters = chm_max(filters / unit, 1) * unit;
    return (chm_packed_conv_params){*p, .held_filters = chm_min(held, p->step_filters)};
}

/* ---- Packing ---- */

typedef struct packer {
    const chm_packing *packing;
    chm_tile_shape tile;
    const int8_t *weights; /* of the tile in hand, as the rest are */
    uint8_t *codes;
    uint8_t *table;
} packer;

static size_t place_in_tile(chm_tile_shape tile, size_t channel, size_t k)
{
    return (k / tile.run * tile.channels + channel) * tile.run + k % tile.run;
}

/* Gives a filter's block its codes, and its place in the table. */
static void encode_block(const packer *p, size_t channel, size_t block, uint8_t gain)
{
    const size_t first = block * p->packing->block;
    const size_t end = chm_min((uint32_t)first + p->packing->block, p->tile.depth);
    const double steps = (double)(1U << (p->packing->bits - 1)) / gain;
    int lowest = 0;
    for (size_t k = first; k < end; k++) {
        const int8_t weight = p->weights[place_in_tile(p->tile, channel, k)];
        lowest = weight < lowest ? weight : lowest;
    }
    const long zero = -lround(lowest * steps);
    for (size_t k = first; k < end; k++) {
        const size_t at = place_in_tile(p->tile, channel, k);
        p->codes[at] = (uint8_t)(lround(p->weights[at] * steps) + zero);
    }
    p->table[2 * block * p->tile.channels + channel] = (uint8_t)zero;
    p->table[(2 * block + 1) * p->tile.channels + channel] = gain;
}

/* `real` of the tile's filters, from `first`, are not padding. */
static void encode_tile(const packer *p, const chm_filters *f, size_t first, size_t real)
{
    const chm_packing *packing = p->packing;
    if (!packing->block) {
        for (size_t i = 0, count = (size_t)p->tile.channels * p->tile.depth; i < count; i++)
            p->codes[i] = (uint8_t)(p->weights[i] + (int)packing->zero);
        return;
    }
    const size_t blocks = chm_divide_up(p->tile.depth, packing->block);
    for (size_t channel = 0; channel < p->tile.channels; channel++)
        for (size_t block = 0; block < blocks; block++)
            encode_block(p, channel, block,
                         f->gains && channel < real ? f->gains[(first + channel) * blocks + block]
                                                    : (uint8_t)(1U << (packing->bits - 1)));
}

static void pack_chunks(uint8_t *to, const uint8_t *codes, size_t count, uint32_t bits)
{
    for (size_t left = count, n; left; left -= 8 * n, codes += 8 * n, to += bits * n) {
        n = left < CHM_CHUNK_CODES ? left / 8 : CHM_CHUNK_ROW;
        for (uint32_t width = 4; width; width /= 2) {
            for (uint32_t j = 0; bits & width && j < 8; j++) {
                const chm_field f = chm_field_of(bits, width, j);
                for (size_t i = 0; i < n; i++)
                    to[f.row * n + i] |=
                        (uint8_t)((codes[j * n + i] & f.mask) >> f.place << f.shift);
            }
        }
    }
}

/* One zero serves if all the weights together span no more than the codes do. */
static chm_packing packing_of(const chm_filters *f, chm_tile_shape tile)
{
    int low = 0, high = 0;
    for (size_t i = 0, count = f->count * f->depth; i < count; i++) {
        low = f->values[i] < low ? f->values[i] : low;
        high = f->values[i] > high ? f->values[i] : high;
    }
    if (f->gains)
        return (chm_packing){f->bits, 0, f->block};
    if ((high - low) >> f->bits)
        return (chm_packing){f->bits, 0, chm_whole_tiles(tile.depth, CHM_BLOCK_MULTIPLE)};
    return (chm_packing){f->bits, (uint32_t)-low, 0};
}

chm_buffer *chm_stored_packed(chm_program *program, const int8_t *tiles, chm_tile_shape tile,
                              const chm_filters *filters, size_t set_filters, chm_packing *packing)
{
    *packing = packing_of(filters, tile);
    const size_t weights = (size_t)tile.channels * tile.depth;
    const size_t codes = chm_whole_tiles((uint32_t)weights, CHM_CODE_MULTIPLE);
    const size_t set_tiles = chm_divide_up((uint32_t)set_filters, tile.channels);
    const size_t count = filters->count / set_filters * set_tiles;
    const size_t tile_bytes = chm_packed_tile_bytes(packing, tile);
    uint8_t *packed = chm_alloc(program->job, count, tile_bytes);
    packer p = {packing, tile, .codes = chm_alloc(program->job, codes, 1)};
    for (size_t i = 0; i < count; i++) {
        const size_t within = i % set_tiles * tile.channels;
        p.weights = tiles + i * weights;
        p.table = packed + i * tile_bytes + chm_code_bytes(packing, tile);
        encode_tile(&p, filters, i / set_tiles * set_filters + within, set_filters - within);
        pack_chunks(packed + i * tile_bytes, p.codes, codes, packing->bits);
    }
    chm_release(p.codes);
    return chm_stored(program, CHIMERA_UINT8, packed, count * tile_bytes);
}
