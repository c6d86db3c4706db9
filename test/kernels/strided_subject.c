/* Subjects for COPY, GATHER and BINARY. */
#include "ops/elementwise/binary.h"
#include "ops/movement/copy.h"
#include "ops/movement/gather.h"
#include "ops/movement/scatter.h"
#include "ops/reduce/top_k.h"
#include "test/kernels/draws.h"

static uint32_t draw_lengths(trial *t, chm_walk *walk)
{
    walk->rank = draw_size(t, 2, 4);
    for (uint32_t i = 0; i < walk->rank; i++)
        walk->axes[i].length = draw_size(t, 1, i >= 2 || draw_one_in(t, 5) ? 3 : 40);
    return chm_walk_count(walk);
}

/* Lays one tensor's axes out from a drawn one on, some spaced, reversed or, if allowed, repeated.
 * Returns its size. */
static uint32_t draw_strides(trial *t, chm_walk *walk, uint32_t side, bool repeats)
{
    uint32_t size = draw_one_in(t, 8) ? 2 : 1, first = draw_size(t, 0, 1);
    for (uint32_t i = 0; i < walk->rank; i++) {
        chm_axis *axis = &walk->axes[(first + i) % walk->rank];
        if (repeats && draw_one_in(t, 4))
            continue;
        bool reversed = draw_one_in(t, 8);
        axis->strides[side] = reversed ? -(int32_t)size : (int32_t)size;
        walk->starts[side] += reversed ? size * (axis->length - 1) : 0;
        size = size * axis->length + draw_one_in(t, 4);
    }
    return size;
}

static void draw_copy(trial *t, bool typical)
{
    chm_walk *walk = draw_params(t, sizeof *walk);
    chimera_type type = typical ? CHIMERA_INT8 : draw_type(t);
    if (typical)
        *walk = (chm_walk){.rank = 2, .axes = {{161, {1, 256}}, {256, {161, 1}}}};
    uint32_t count = typical ? chm_walk_count(walk) : draw_lengths(t, walk);
    draw_operand(t, 0, type, typical ? count : draw_strides(t, walk, 0, false));
    draw_operand(t, 1, type, typical ? count : draw_strides(t, walk, 1, true));
    draw_work(t, count);
}

/* Planes to pixels, or back. */
static void draw_weave(trial *t, bool typical)
{
    chm_walk *walk = draw_params(t, sizeof *walk);
    chimera_type type = typical ? CHIMERA_INT8 : draw_type(t);
    int32_t strands = typical ? 3 : draw_between(t, 2, 5);
    int32_t length = typical ? 96 * 96 : draw_between(t, 20, 100);
    uint32_t planar = typical || draw_one_in(t, 2);
    walk->rank = 2;
    walk->axes[!planar].length = (uint32_t)strands;
    walk->axes[!planar].strides[planar] = length + 1;
    walk->axes[!planar].strides[!planar] = 1;
    walk->axes[planar].length = (uint32_t)length;
    walk->axes[planar].strides[planar] = 1;
    walk->axes[planar].strides[!planar] = strands;
    draw_operand(t, !planar, type, chm_walk_count(walk));
    draw_operand(t, planar, type, chm_walk_count(walk) + (uint32_t)strands - 1);
    draw_work(t, chm_walk_count(walk));
}

static void draw_gather(trial *t, bool typical)
{
    chm_gather_params *p = draw_params(t, sizeof *p);
    chimera_type type = draw_type(t);
    p->outer = draw_size(t, 1, 8);
    p->length = draw_size(t, 1, 40);
    p->picks = typical ? 1000 : draw_size(t, 1, 60);
    p->inner = typical || draw_one_in(t, 2) ? 1 : draw_size(t, 2, 40);
    draw_operand(t, 0, type, p->outer * p->picks * p->inner);
    draw_operand(t, 1, type, p->outer * p->length * p->inner);
    draw_operand(t, 2, draw_type(t), p->picks);
    draw_work(t, p->outer * p->picks * p->inner);
}

static void draw_scatter(trial *t, bool typical)
{
    chm_scatter_params *p = draw_params(t, sizeof *p);
    chimera_type type = draw_type(t);
    p->mode = draw_size(t, 0, CHM_SCATTER_MODES - 1);
    p->outer = draw_size(t, 1, 6);
    p->length = typical ? 64 : draw_size(t, 1, 80);
    p->picks = typical ? 1 : draw_size(t, 1, 80);
    p->inner = typical || draw_one_in(t, 2) ? 40 : draw_size(t, 1, 9);
    for (uint32_t i = 0; i < 3; i++)
        draw_operand(t, i, type, p->outer * (i < 2 ? p->length : p->picks) * p->inner);
    draw_operand(t, 3, CHIMERA_INT8, p->picks);
    draw_in_place(t, 1);
    draw_work(t, p->outer * p->length * p->inner);
}

static void draw_top_k(trial *t, bool typical)
{
    chm_top_k_params *p = draw_params(t, sizeof *p);
    p->smallest = draw_size(t, 0, 1);
    p->outer = draw_size(t, 1, 8);
    p->length = typical ? 1000 : draw_size(t, 1, 300);
    p->k = typical ? 5 : draw_size(t, 1, p->length);
    p->inner = typical ? 1 : draw_size(t, 1, 6);
    draw_operand(t, 0, CHIMERA_INT32, p->outer * p->k * p->inner);
    draw_operand(t, 1, draw_type(t), p->outer * p->length * p->inner);
    draw_work(t, p->outer * p->length * p->inner);
}

static void draw_binary(trial *t, chm_binary_params *p)
{
    draw_operand(t, 0, draw_type(t), draw_lengths(t, &p->walk));
    for (uint32_t i = 0; i < 2; i++) {
        draw_operand(t, 1 + i, draw_type(t), draw_strides(t, &p->walk, i, true));
        p->widenings[i].zero = draw_between(t, -128, 127);
        p->widenings[i].lift = draw_size(t, 0, 23);
        p->rule.multipliers[i] = draw_word(t);
    }
    p->rule.combination = draw_size(t, 0, CHM_COMBINATIONS - 1);
    p->rule.shift = draw_size(t, 0, 62);
    p->narrowing = draw_narrowing(t);
}

/* 64 rows of 256, combined with one row. */
static void draw_typical_binary(trial *t, chm_binary_params *p, chimera_type type,
                                chm_combination combination)
{
    p->walk = (chm_walk){.rank = 2, .axes = {{256, {1, 1}}, {64, {256, 0}}}};
    p->rule = (chm_binary_rule){combination, {1 << 29, 1 << 28}, 30};
    p->narrowing = type == CHIMERA_INT8 ? TO_INT8 : UNCHANGED;
    for (uint32_t i = 0; i < 3; i++)
        draw_operand(t, i, type, i < 2 ? 64 * 256 : 256);
    draw_work(t, 64 * 256);
}

static void draw_binary_fx32(trial *t, bool typical)
{
    chm_binary_params *p = draw_params(t, sizeof *p);
    if (typical)
        draw_typical_binary(t, p, CHIMERA_FX32, CHM_COMBINE_ADD);
    else
        draw_binary(t, p);
}

static void draw_binary_int8(trial *t, bool typical)
{
    chm_binary_params *p = draw_params(t, sizeof *p);
    draw_typical_binary(t, p, CHIMERA_INT8, CHM_COMBINE_MUL);
    p->rule.shift = 0;
    p->narrowing.factor.shift = 37;
    if (!typical && draw_one_in(t, 2))
        p->walk.axes[0].length = draw_size(t, 1, 256);
    else
        draw_in_place(t, 1);
}

const subject copy_subject = {"copy", &chimera_op_copy, draw_copy};
const subject copy_planes_subject = {"copy_planes", &chimera_op_copy, draw_weave};
const subject gather_subject = {"gather", &chimera_op_gather, draw_gather};
const subject binary_subject = {"binary", &chimera_op_binary, draw_binary_fx32};
const subject binary_int8_subject = {"binary_int8", &chimera_op_binary, draw_binary_int8};
const subject scatter_subject = {"scatter", &chimera_op_scatter, draw_scatter};
const subject top_k_subject = {"top_k", &chimera_op_top_k, draw_top_k};
