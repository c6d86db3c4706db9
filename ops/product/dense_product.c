#include "ops/product/dense_product.h"

#include "ops/conv/conv_driver.h"
#include "ops/conv/conv_repack.h"
#include "ops/conv/variants.h"

static const int32_t no_totals[CHM_BLOCK_CHANNELS];

/* Kernels that add 128 to their input need the totals to take it off again. */
static bool reads_weights_in_place(const chm_conv_kernels *kernels, const chm_call *call)
{
    const chm_dense_params *p = call->params;
    chm_tiling tiling = kernels->tiling;
    tiling.offset = 0;
    return chm_same_tiling(&tiling, &p->tiling) &&
           (!kernels->tiling.offset || call->bytes[CHM_DENSE_TOTALS]) &&
           !(kernels->needs_aligned_weights && (uintptr_t)call->data[CHM_DENSE_WEIGHTS] % 4 != 0);
}

bool chm_dense_falls_back(const chm_call *call)
{
    return !(CHM_HOST && call->backend == CHM_PORTABLE) &&
           !reads_weights_in_place(chm_conv_kernels_for(call->backend), call);
}

/* Blocks are as large as the room for sums allows, with rows in the groups that kernels like. */
static void size_dense_blocks(chm_dense_product *product)
{
    const chm_dense_params *p = product->call->params;
    uint32_t terms = p->input_planes + p->weight_planes - 1;
    const uint32_t unit = CHM_ANY_SCALAR ? 3 : 4, fewest_filters = CHM_ANY_SCALAR ? 8 : 4;
    uint32_t filters = CHM_HOST || terms == 1 ? CHM_BLOCK_CHANNELS : fewest_filters;
    product->block_filters = product->repacks ? product->tile : chm_max(filters, product->tile);
    uint32_t rows = chm_min(CHM_DENSE_SUMS / terms, CHM_BLOCK_SUMS) / product->block_filters;
    product->block_rows = rows < unit ? rows : rows - rows % unit;
}

void chm_start_dense_product(chm_dense_product *product, const chm_call *call)
{
    const chm_dense_params *p = call->params;
    chm_backend backend = call->backend;
    while (backend != CHM_PORTABLE && !chm_repacks_for(chm_conv_kernels_for(backend)) &&
           !reads_weights_in_place(chm_conv_kernels_for(backend), call))
        backend = chm_backend_parent(backend);
    const chm_conv_kernels *kernels = chm_conv_kernels_for(backend);
    product->call = call;
    product->kernels = kernels;
    product->multiply = kernels->multiply;
    product->conv.tiling = p->tiling;
    if (CHM_X86)
        product->conv.input_zero = 0;
    product->repacks = chm_repacks_for(kernels) && chm_dense_falls_back(call);
    product->flip = kernels->flip;
    product->tile = product->repacks ? kernels->tiling.channels : p->tiling.channels;
    size_dense_blocks(product);
#if CHM_HOST
    if (p->rows == 1 && kernels->multiply_vector && !product->repacks &&
        chm_dense_depth(p) <= CHM_VECTOR_DEPTH) {
        product->multiply = kernels->multiply_vector;
        product->flip = 0;
    }
#endif
}

#if CHM_HOST
/* `multiply` for one tile of filters that are packed for another processor. */
CHM_OWN_FRAME static void multiply_foreign(const chm_block *stored, const chm_conv_kernels *kernels)
{
    enum {
        PART = 1024
    };
    _Alignas(CHM_SUMS_ALIGNMENT) int8_t weights[CHM_LARGEST_TILE * PART];
    _Alignas(CHM_SUMS_ALIGNMENT) int32_t more[CHM_BLOCK_SUMS], corrected[CHM_LARGEST_TILE];
    uint32_t starts[CHM_BLOCK_SUMS / CHM_LARGEST_TILE];
    for (uint32_t i = 0; i < stored->pixels; i++)
        starts[i] = i * stored->depth;
    chm_block part = *stored;
    part.weights = weights;
    part.starts = starts;
    for (uint32_t from = 0; from < stored->depth; from += PART) {
        part.depth = chm_min(PART, stored->depth - from);
        chm_repack_tile(weights, &kernels->tiling, stored, from, part.depth);
        part.bias = no_totals;
        if (kernels->tiling.offset) {
            chm_correct_offset(corrected, &part, kernels, more);
            part.bias = corrected;
        }
        part.input = (const uint8_t *)stored->input + from;
        part.sums = from ? more : stored->sums;
        kernels->multiply(&part);
        for (size_t i = 0; from && i < (size_t)stored->pixels * stored->pitch; i++)
            stored->sums[i] = chm_wrap_add(stored->sums[i], more[i]);
    }
}
#endif

void chm_multiply_planes(const chm_dense_product *product, int32_t *sums,
                         const chm_dense_block *block, uint32_t filter, uint32_t row, uint32_t rows)
{
    const chm_call *call = product->call;
    const chm_dense_params *p = call->params;
    chm_block term = {.params = &product->conv,
                      .sums = sums,
                      .pixels = block->rows,
                      .channels = block->filters,
                      .pitch = block->pitch,
                      .bias = no_totals,
                      .depth = chm_dense_depth(p),
                      .weight_size = 1};
    size_t row_bytes = (size_t)term.depth * product->kernels->tiling.spread;
    for (uint32_t i = 0; i < block->terms; i++, term.sums += block->term_pitch) {
        bool low_input = i == 1 && p->input_planes == 2, low_weights = i > 0 && !low_input;
        size_t first = filter + (low_weights ? chm_whole_tiles(p->filters, p->tiling.channels) : 0);
        term.input = (const uint8_t *)call->scratch + (row + (low_input ? rows : 0)) * row_bytes;
        term.weights = (const int8_t *)call->data[CHM_DENSE_WEIGHTS] + first * term.depth;
#if CHM_HOST
        if (product->repacks) {
            multiply_foreign(&term, product->kernels);
            continue;
        }
        if (product->kernels->tiling.offset)
            term.bias = (const int32_t *)call->data[CHM_DENSE_TOTALS] + first;
#endif
        product->multiply(&term);
    }
}
