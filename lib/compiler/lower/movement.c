/* Views, concatenation, padding and gathers, as copies where they cannot be free. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "ops/movement/gather.h"

/* A strided part of a buffer. */
typedef struct region {
    chm_buffer *buffer;
    int64_t start;
    int64_t strides[CHM_MAX_RANK];
} region;

static region whole_region(chm_buffer *buffer, const chm_shape *shape)
{
    region all = {.buffer = buffer};
    chm_dense_strides(shape, all.strides);
    return all;
}

static chm_walk walk_between(const region *to, const region *from, const chm_shape *shape)
{
    return chm_walk_over(shape, (const int64_t *[]){to->strides, from->strides},
                         (int64_t[]){to->start, from->start});
}

static bool is_dense(const chm_walk *walk, int side)
{
    return walk->rank == 2 && walk->axes[1].length == 1 && walk->axes[0].strides[side] == 1;
}

/* Where the input is dense along a later axis, making that the second gives transposed tiles. */
static void pair_dense_axes(chm_walk *walk)
{
    for (uint32_t i = 2; i < walk->rank && walk->axes[0].strides[1] != 1; i++) {
        if (walk->axes[i].strides[1] == 1) {
            chm_axis dense = walk->axes[i];
            walk->axes[i] = walk->axes[1];
            walk->axes[1] = dense;
            return;
        }
    }
}

static void copy(chm_program *program, const region *to, const region *from, const chm_shape *shape)
{
    if (chm_span(shape, 0, shape->rank) == 0)
        return;
    chm_walk walk = walk_between(to, from, shape);
    pair_dense_axes(&walk);
    chm_buffer *operands[] = {to->buffer, from->buffer};
    chm_add_instruction(program, CHM_OP_COPY, &walk, sizeof walk, operands, 2);
}

void chm_lower_view(chm_program *program, const chm_node *node)
{
    const chm_view *view = &node->as.view;
    const chm_tensor *output = node->outputs[0];
    region from = {chm_buffer_as(program, node->inputs[0], output->format), view->offset, {0}};
    chm_memcpy(from.strides, view->strides, sizeof from.strides);
    region to = whole_region(NULL, &view->shape);
    chm_walk walk = walk_between(&to, &from, &view->shape);
    if (is_dense(&walk, 1)) {
        chm_alias(program, output, from.buffer, (size_t)view->offset);
        return;
    }
    to.buffer = chm_buffer_of(program, output);
    copy(program, &to, &from, &view->shape);
}

/* Puts all of a tensor in a region, with no copy if its producer can write there. */
static void put_in_region(chm_program *program, const region *to, const chm_tensor *part)
{
    chm_format format = to->buffer->format;
    region from = whole_region(NULL, &part->shape);
    chm_walk walk = walk_between(to, &from, &part->shape);
    if (is_dense(&walk, 0) && !part->data) {
        size_t first = (size_t)to->start;
        if (!chm_same_format(part->format, format)) {
            chm_lower_conversion(program, chm_part(program, to->buffer, first, chm_count(part)),
                                 chm_buffer_of(program, part));
            return;
        }
        if (chm_embed(program, part, to->buffer, first))
            return;
    }
    from.buffer = chm_buffer_as(program, part, format);
    copy(program, to, &from, &part->shape);
}

void chm_lower_concat(chm_program *program, const chm_node *node)
{
    int axis = node->as.axis;
    region to = whole_region(chm_buffer_of(program, node->outputs[0]), &node->outputs[0]->shape);
    for (size_t i = 0; i < node->input_count; i++) {
        put_in_region(program, &to, node->inputs[i]);
        to.start += node->inputs[i]->shape.dims[axis] * to.strides[axis];
    }
}

void chm_lower_pad(chm_program *program, const chm_node *node)
{
    const chm_pad *pad = &node->as.pad;
    const chm_tensor *input = node->inputs[0], *output = node->outputs[0];
    chm_shape rest = output->shape;
    region inside = whole_region(chm_buffer_of(program, output), &rest);
    region value = {.buffer = chm_stored_value(program, output->format, pad->value)};
    /* Each axis fills its two borders of what the earlier axes left. */
    for (int axis = 0; axis < rest.rank; axis++) {
        rest.dims[axis] = pad->before[axis];
        copy(program, &inside, &value, &rest);
        inside.start += pad->before[axis] * inside.strides[axis];
        region after = inside;
        after.start += input->shape.dims[axis] * inside.strides[axis];
        rest.dims[axis] = pad->after[axis];
        copy(program, &after, &value, &rest);
        rest.dims[axis] = input->shape.dims[axis];
    }
    region from = whole_region(chm_buffer_as(program, input, output->format), &rest);
    copy(program, &inside, &from, &rest);
}

/* ---- Gathers ---- */

/* Indices that are `repeats` runs of `length`: run r has first + r * jump + i * stride. */
typedef struct pattern {
    int64_t first;
    int64_t length;
    int64_t stride;
    int64_t repeats;
    int64_t jump;
} pattern;

static bool run_matches(const int32_t *indices, const pattern *p)
{
    for (int64_t i = 1; i < p->length; i++)
        if (indices[i] != indices[0] + i * p->stride)
            return false;
    return true;
}

/* The pattern that the first of `count` indices begin. */
static pattern pattern_at(const int32_t *indices, int64_t count)
{
    pattern p = {.first = indices[0], .length = 1, .repeats = 1};
    p.stride = count > 1 ? indices[1] - indices[0] : 0;
    while (p.length < count && indices[p.length] == p.first + p.length * p.stride)
        p.length++;
    p.jump = p.length < count ? indices[p.length] - p.first : 0;
    while ((p.repeats + 1) * p.length <= count &&
           indices[p.repeats * p.length] == p.first + p.repeats * p.jump &&
           run_matches(indices + p.repeats * p.length, &p))
        p.repeats++;
    return p;
}

/* A copy costs about as many bytes as this many indices. */
enum {
    INDICES_PER_COPY = 64,
    FEW_COPIES = 3
};

static bool is_regular(const int32_t *indices, int64_t count)
{
    int64_t copies = 0;
    for (int64_t at = 0; at < count; copies++) {
        pattern p = pattern_at(indices + at, count - at);
        at += p.length * p.repeats;
    }
    return copies <= FEW_COPIES || copies * INDICES_PER_COPY <= count;
}

static void gather_by_copies(chm_program *program, chm_buffer *out, chm_buffer *in,
                             const chm_gather_params *size, const int32_t *indices)
{
    int64_t inner = size->inner;
    for (int64_t at = 0; at < size->picks;) {
        pattern p = pattern_at(indices + at, size->picks - at);
        region to = {out, at * inner, {size->picks * inner, p.length * inner, inner, 1}};
        region from = {
            in, p.first * inner, {size->length * inner, p.jump * inner, p.stride * inner, 1}};
        copy(program, &to, &from, &CHM_SHAPE(size->outer, p.repeats, p.length, inner));
        at += p.length * p.repeats;
    }
}

static int32_t *resolved_indices(chm_job *job, const chm_tensor *indices, size_t length)
{
    size_t count = chm_count(indices);
    int32_t *resolved = chm_alloc(job, count, sizeof *resolved);
    for (size_t i = 0; i < count; i++)
        resolved[i] = (int32_t)chm_gathered_position(indices->data[i], length);
    return resolved;
}

static chm_buffer *stored_indices(chm_program *program, const int32_t *indices,
                                  const chm_gather_params *size)
{
    chimera_type type = size->length <= INT16_MAX ? CHIMERA_INT16 : CHIMERA_INT32;
    void *data = chm_alloc(program->job, size->picks, chm_type_size(type));
    for (size_t i = 0; i < size->picks; i++)
        chm_put(data, type, i, indices[i]);
    return chm_stored(program, type, data, size->picks);
}

void chm_lower_gather(chm_program *program, const chm_node *node)
{
    const chm_tensor *input = node->inputs[0], *indices = node->inputs[1];
    const chm_shape *shape = &input->shape;
    int axis = node->as.axis;
    chm_gather_params params = {.outer = (uint32_t)chm_span(shape, 0, axis),
                                .length = (uint32_t)shape->dims[axis],
                                .picks = (uint32_t)chm_count(indices),
                                .inner = (uint32_t)chm_span(shape, axis + 1, shape->rank)};
    chm_buffer *operands[3] = {chm_buffer_of(program, node->outputs[0])};
    operands[1] = chm_buffer_as(program, input, node->outputs[0]->format);
    if (indices->data) {
        const int32_t *resolved = resolved_indices(program->job, indices, params.length);
        if (is_regular(resolved, params.picks)) {
            gather_by_copies(program, operands[0], operands[1], &params, resolved);
            return;
        }
        operands[2] = stored_indices(program, resolved, &params);
    } else {
        operands[2] = chm_buffer_as(program, indices, CHM_WHOLE_NUMBERS);
    }
    chm_add_instruction(program, CHM_OP_GATHER, &params, sizeof params, operands, 3);
}
