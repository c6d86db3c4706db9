/* Any function of one value, as TABLE, SPLINE or FUNCTION. */
#include "lib/compiler/lower/elementwise/arithmetic.h"
#include "lib/compiler/lower/elementwise/fit.h"
#include "lib/compiler/lower/elementwise/spline_fit.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/reference/reference.h"
#include "ops/elementwise/table.h"

#include <stdlib.h>

enum {
    COARSE_ENTRIES = 4096,
    /* Smaller tensors do not repay such a table's bytes. */
    COARSE_LEAST_COUNT = 2048,
    /* A curve that moves by more from one entry to the next needs every bit of its input. */
    COARSE_MOST_JUMP = 8
};

static double unclamped_value(const chm_node *node, double x)
{
    switch (node->kind) {
    case CHM_UNARY:
        return chm_unary_value(node->as.unary, x);
    case CHM_CHAIN:
        return chm_chain_value(&node->as.chain, x);
    case CHM_TABLE:
        return chm_table_value(node->inputs[0]->quantisation, node->inputs[1]->data, x);
    default:
        return node->inputs[0]->data
                   ? chm_binary_value(node->as.binary, node->inputs[0]->data[0], x)
                   : chm_binary_value(node->as.binary, x, node->inputs[1]->data[0]);
    }
}

static double node_value(const void *context, double x)
{
    const chm_node *node = context;
    double y = unclamped_value(node, x);
    y = y < node->clamp.low ? node->clamp.low : y > node->clamp.high ? node->clamp.high : y;
    return node->outputs[0]->integer ? trunc(y) : y;
}

chm_curve chm_curve_of(const chm_node *node)
{
    return (chm_curve){node_value, node};
}

static int32_t entry_at(chm_curve curve, chm_format to, chm_format from, double stored)
{
    double y = curve.value(curve.context, chm_decode(from, stored));
    return chm_encode(to, isnan(y) ? 0 : y);
}

/* The 256 entries of TABLE for an 8-bit `from`, as elements of `to`. NaN counts as 0. */
static void *tabulated(chm_job *job, chm_curve curve, chm_format to, chm_format from)
{
    void *entries = chm_alloc(job, 256, chm_type_size(to.type));
    for (int i = 0; i < 256; i++)
        chm_put(entries, to.type, (size_t)i,
                entry_at(curve, to, from, from.type == CHIMERA_INT8 ? (int8_t)i : i));
    return entries;
}

static void add_table(chm_program *program, chm_buffer *to, chm_buffer *from, chm_buffer *entries,
                      chm_table_index index)
{
    chm_table_params params = {(uint32_t)to->count, index};
    chm_buffer *operands[] = {to, from, entries};
    chm_allow_overlay(
        program, chm_add_instruction(program, CHM_OP_TABLE, &params, sizeof params, operands, 3),
        CHM_TABLE_LANE);
}

/* Each entry is the value in the middle of its inputs. */
static void sample(int8_t *entries, chm_table_index index, chm_curve curve, chm_format to,
                   chm_format from)
{
    double width = 1 << index.shift;
    for (uint32_t i = 0; i <= index.last; i++)
        entries[i] = (int8_t)entry_at(curve, to, from, index.origin + i * width + (width - 1) / 2);
}

/* The finest index that covers the part of the entries where they change. */
static chm_table_index trimmed(const int8_t *entries, chm_table_index index)
{
    uint32_t first = 0, last = index.last;
    while (first < last && entries[first + 1] == entries[0])
        first++;
    while (last > first && entries[last - 1] == entries[index.last])
        last--;
    uint32_t span = (last - first + 1) << index.shift;
    chm_table_index fine = {.origin = index.origin + (int32_t)(first << index.shift)};
    while (span >> fine.shift > COARSE_ENTRIES)
        fine.shift++;
    fine.last = (span >> fine.shift) - 1;
    return fine;
}

static bool lower_coarse_table(chm_program *program, chm_buffer *to, chm_buffer *from,
                               chm_curve curve)
{
    if (from->format.type != CHIMERA_INT16 || to->format.type != CHIMERA_INT8 ||
        chm_plain_count(program, to) < COARSE_LEAST_COUNT)
        return false;
    int8_t *entries = chm_alloc(program->job, COARSE_ENTRIES, 1);
    chm_table_index index = {INT16_MIN, 4, COARSE_ENTRIES - 1};
    sample(entries, index, curve, to->format, from->format);
    index = trimmed(entries, index);
    sample(entries, index, curve, to->format, from->format);
    for (uint32_t i = 0; i < index.last && index.shift > 0; i++)
        if (abs(entries[i + 1] - entries[i]) > COARSE_MOST_JUMP)
            return false;
    add_table(program, to, from, chm_stored(program, CHIMERA_INT8, entries, index.last + 1), index);
    return true;
}

static void lower_polynomials(chm_program *program, chm_buffer *to, chm_buffer *from,
                              chm_curve curve, double reach)
{
    chm_polynomials fit;
    if (!chm_fit(program->job, curve, to->format, from->format, reach, &fit))
        chm_fail(program->job,
                 "its function varies too fast to be fitted over its input's range, +-%g; narrow "
                 "that range with --ranges",
                 reach);
    if (fit.loose_error > 0)
        chm_append_text(
            program->job, &program->notes,
            chm_text(program->job,
                     "the function of node %s is fitted only to within about %.2g, as it varies "
                     "fast over its input's range, +-%g; --ranges can narrow that",
                     program->node->name, fit.loose_error, reach));
    chm_function_params params = {(uint32_t)to->count, fit.segments, fit.degree,
                                  chm_narrowing_to(to->format, fit.word_scale, CHM_NO_CLAMP)};
    chm_buffer *operands[] = {
        to, from, chm_stored(program, CHIMERA_INT32, fit.rows, fit.segments * (fit.degree + 3))};
    chm_allow_overlay(
        program, chm_add_instruction(program, CHM_OP_FUNCTION, &params, sizeof params, operands, 3),
        CHM_FUNCTION_LANE);
}

void chm_lower_curve(chm_program *program, chm_buffer *to, chm_buffer *from, chm_curve curve,
                     double reach)
{
    if (chm_type_size(from->format.type) == 1) {
        void *entries = tabulated(program->job, curve, to->format, from->format);
        add_table(program, to, from, chm_stored(program, to->format.type, entries, 256),
                  (chm_table_index){0});
    } else if (!lower_coarse_table(program, to, from, curve)) {
        lower_polynomials(program, to, from, curve, reach);
    }
}

/* SPLINE is as exact as the other ops only into int8, so into int16 the quantiser must ask for it.
 * A result that the source rounds keeps its table. */
static bool lower_spline(chm_program *program, const chm_node *node, chm_buffer *from)
{
    chm_buffer *to = chm_buffer_of(program, node->outputs[0]);
    bool allowed = to->format.type == CHIMERA_INT8 ||
                   (to->format.type == CHIMERA_INT16 && node->bits == CHM_ROW_SCALED);
    chm_spline spline;
    if (!allowed || from->format.type != CHIMERA_INT16 || !chm_suits_spline(chm_origin_of(node)) ||
        !chm_fit_spline(program->job, chm_curve_of(node), to->format, from->format, &spline))
        return false;
    spline.params.count = (uint32_t)to->count;
    size_t count = sizeof spline.coefficients / sizeof *spline.coefficients;
    const int16_t *coefficients =
        chm_duplicate(program->job, spline.coefficients, count, sizeof(int16_t));
    chm_buffer *operands[] = {to, from, chm_stored(program, CHIMERA_INT16, coefficients, count)};
    chm_allow_overlay(program,
                      chm_add_instruction(program, CHM_OP_SPLINE, &spline.params,
                                          sizeof spline.params, operands, 3),
                      CHM_SPLINE_LANE);
    return true;
}

void chm_lower_as_curve(chm_program *program, const chm_node *node)
{
    const chm_tensor *input = node->inputs[node->kind == CHM_BINARY && node->inputs[0]->data];
    chm_buffer *from = chm_buffer_of(program, input);
    if (!lower_spline(program, node, from))
        chm_lower_curve(program, chm_buffer_of(program, node->outputs[0]), from, chm_curve_of(node),
                        chm_tensor_reach(input));
}
