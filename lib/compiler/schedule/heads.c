/* Each trip fetches the filters of its heads from one constant that has them trip by trip, and
 * stores its columns of the result. */
#include "lib/compiler/schedule/heads.h"

#include "lib/compiler/schedule/loops.h"
#include "lib/compiler/schedule/stage.h"
#include "ops/attention/heads.h"
#include "ops/conv/geometry.h"
#include "ops/elementwise/convert.h"
#include "ops/product/dense.h"

enum {
    ROLES = 3, /* queries, keys and values */
    PART_ALIGNMENT = 16
};

/* A layer whose filters can be taken apart. */
typedef struct projection {
    uint32_t rows;
    uint32_t filters;
    uint32_t tile;                    /* filters that stay together */
    uint8_t planes[CHM_MAX_OPERANDS]; /* runs through all the filters; 0 if it is not by filter */
} projection;

typedef struct role {
    size_t layer;   /* the instruction that makes it */
    size_t maker;   /* that, or a CONVERT of its result */
    uint32_t first; /* filter */
    uint32_t size;  /* filters for each head */
} role;

typedef struct head_loop {
    const chm_program *program;
    size_t first; /* instructions; the last is the attention */
    size_t first_layer;
    size_t last;
    role roles[ROLES];
    uint32_t trips;
    uint32_t heads; /* on each */
} head_loop;

static bool is_attention(uint32_t op)
{
    return op == CHM_OP_ATTENTION || op == CHM_OP_PRECISE_ATTENTION ||
           op == CHM_OP_WIDE_ATTENTION || op == CHM_OP_WIDE_MASKED_ATTENTION;
}

static chm_heads_layout *layout_of(chm_heads *heads, size_t r)
{
    chm_heads_layout *layouts[ROLES] = {&heads->q, &heads->k, &heads->v};
    return layouts[r];
}

/* No filters if it is not one. */
static projection projection_of(const chm_instruction *layer)
{
    if (layer->op == CHM_OP_DENSE) {
        const chm_dense_params *p = layer->params;
        projection dense = {p->rows, p->filters, p->tiling.channels, {0}};
        dense.planes[CHM_DENSE_WEIGHTS] = dense.planes[CHM_DENSE_TOTALS] =
            (uint8_t)p->weight_planes;
        dense.planes[CHM_DENSE_MULTIPLIERS] = dense.planes[CHM_DENSE_BIASES] = 1;
        return dense;
    }
    const chm_conv_params *p = layer->params;
    if (!chm_is_convolution(layer->op) || p->groups != 1 || p->maxout != 1 ||
        layer->operands[CHM_CONV_ADDEND])
        return (projection){0};
    projection conv = {chm_output_pixels(p), p->filters, p->tiling.channels, {0}};
    for (size_t i = CHM_CONV_WEIGHTS; i <= CHM_CONV_DROPS; i++)
        conv.planes[i] = 1;
    return conv;
}

static void set_filters(uint32_t op, void *params, uint32_t filters)
{
    if (op == CHM_OP_DENSE) {
        chm_dense_params *p = params;
        p->filters = filters;
    } else {
        chm_conv_params *p = params;
        p->filters = p->shape.filters = filters;
    }
}

/* ---- Finding what can loop ---- */

/* The one instruction that writes an operand's storage, all of it, for `reader` alone or for it and
 * those just before it. Returns `reader` if there is none. */
static size_t sole_writer(const chm_program *program, const chm_use *uses, chm_buffer *operand,
                          size_t reader)
{
    size_t offset;
    const chm_buffer *storage = chm_whole(operand, &offset);
    const chm_use *use = &uses[storage->index];
    bool sole = chm_is_planned(storage) && use->first_write == use->last_write &&
                use->last == reader &&
                program->instructions[use->first_write]->operands[0]->count == storage->count;
    return sole ? use->first_write : reader;
}

static bool find_role(head_loop *b, const chm_use *uses, size_t r)
{
    const chm_instruction *attention = b->program->instructions[b->last];
    chm_heads heads = *(const chm_heads *)attention->params;
    const chm_heads_layout *layout = layout_of(&heads, r);
    chm_buffer *operand = attention->operands[CHM_HEADS_Q + r];
    size_t offset, maker = sole_writer(b->program, uses, operand, b->last), layer = maker;
    const chm_instruction *convert = b->program->instructions[maker];
    if (convert->op == CHM_OP_CONVERT &&
        chm_whole(convert->operands[1], &offset)->count == convert->operands[0]->count)
        layer = sole_writer(b->program, uses, convert->operands[1], maker);
    chm_whole(operand, &offset);
    projection p = projection_of(b->program->instructions[layer]);
    uint32_t first = layout->first + (uint32_t)offset / chm_type_size(operand->format.type);
    uint32_t size = r == ROLES - 1 ? heads.value_size : heads.size;
    b->roles[r] = (role){layer, maker, first, size};
    b->first_layer = layer < b->first_layer ? layer : b->first_layer;
    return p.filters && layout->row == p.filters && layout->head == size &&
           first + heads.heads * size <= p.filters &&
           (heads.batch == 1 || layout->batch % p.filters == 0) &&
           (first | b->heads * size | p.filters) % p.tile == 0;
}

static bool has_role(const head_loop *b, size_t s)
{
    return b->roles[0].layer == s || b->roles[1].layer == s || b->roles[2].layer == s;
}

/* Of the instructions from the first layer to the attention, any others go before the loop. */
static bool is_looped(const head_loop *b, size_t s)
{
    return (s >= b->first && s < b->first_layer) || has_role(b, s) || b->roles[0].maker == s ||
           b->roles[1].maker == s || b->roles[2].maker == s;
}

/* Whether an instruction has an operand, from this one on, that only the loop would make, or that
 * is state. */
static bool is_tied(const head_loop *b, const chm_use *uses, size_t s, size_t operand)
{
    for (size_t offset; operand < CHM_MAX_OPERANDS; operand++) {
        chm_buffer *buffer = b->program->instructions[s]->operands[operand];
        const chm_buffer *storage = buffer ? chm_whole(buffer, &offset) : NULL;
        size_t writer = storage ? uses[storage->index].first_write : SIZE_MAX;
        if (storage && (storage->state || is_looped(b, writer)))
            return true;
    }
    return false;
}

/* Whether no other instruction needs what the loop makes, and no layer needs another's result. */
static bool is_closed(const head_loop *b, const chm_use *uses)
{
    head_loop layers = *b;
    layers.first = b->first_layer;
    for (size_t s = b->first_layer; s < b->last; s++)
        if (has_role(b, s) ? is_tied(&layers, uses, s, 1)
                           : !is_looped(b, s) && is_tied(b, uses, s, 0))
            return false;
    return !is_tied(b, uses, b->last, CHM_HEADS_Q_ROPE);
}

static bool find_layers(head_loop *b, const chm_use *uses)
{
    b->first_layer = b->last;
    for (size_t r = 0; r < ROLES; r++)
        if (!find_role(b, uses, r))
            return false;
    b->first = b->first_layer;
    return is_closed(b, uses);
}

static void take_norm(head_loop *b, const chm_use *uses)
{
    if (!b->first || b->program->instructions[b->first - 1]->op != CHM_OP_NORM)
        return;
    head_loop longer = *b;
    chm_buffer *normal = b->program->instructions[--longer.first]->operands[0];
    size_t offset, last = uses[chm_whole(normal, &offset)->index].last;
    if (has_role(b, last) && sole_writer(b->program, uses, normal, last) == longer.first &&
        is_closed(&longer, uses))
        *b = longer;
}

static bool find_loop(head_loop *b, const chm_use *uses, chm_head_split split)
{
    const chm_instruction *attention = b->program->instructions[b->last];
    const chm_heads *heads = attention->params;
    if (!is_attention(attention->op) || heads->heads < 2 || heads->heads > CHM_LOOP_MOST_TRIPS ||
        (attention->operands[CHM_HEADS_MASK] && heads->mask.head))
        return false;
    /* Too few heads may not fill the filters' tiles. */
    bool found = false;
    for (uint32_t trips = 2; trips <= heads->heads && !(found && b->trips >= split.trips);
         trips++) {
        head_loop tried = {b->program, .last = b->last, .trips = trips,
                           .heads = heads->heads / trips};
        if (heads->heads % trips == 0 && find_layers(&tried, uses)) {
            *b = tried;
            found = true;
        }
    }
    if (found && split.repeats_norm)
        take_norm(b, uses);
    int64_t needed = 0;
    for (size_t s = b->first_layer; found && s <= b->last; s++)
        if (b->program->instructions[s]->needed_apart > needed)
            needed = b->program->instructions[s]->needed_apart;
    return found && needed > split.above;
}

/* ---- Building the loop ---- */

/* Of a layer, on one trip: how many filters come before those of role `r`. */
static uint32_t filters_before(const head_loop *b, size_t layer, size_t r)
{
    uint32_t filters = 0;
    for (size_t i = 0; i < r; i++)
        filters += b->roles[i].layer == layer ? b->heads * b->roles[i].size : 0;
    return filters;
}

/* Bytes that a trip takes of one of a layer's operands. */
static size_t share_of(const head_loop *b, size_t s, size_t operand)
{
    const chm_instruction *layer = b->program->instructions[s];
    projection p = projection_of(layer);
    if (!has_role(b, s) || !p.planes[operand] || !layer->operands[operand])
        return 0;
    return chm_buffer_bytes(layer->operands[operand]) / (p.filters / p.tile) *
           (filters_before(b, s, ROLES) / p.tile);
}

static size_t padded_share(const head_loop *b, size_t s, size_t operand)
{
    return (share_of(b, s, operand) + PART_ALIGNMENT - 1) / PART_ALIGNMENT * PART_ALIGNMENT;
}

static void copy_share(const head_loop *b, size_t s, size_t operand, uint32_t trip, uint8_t *to)
{
    const chm_instruction *layer = b->program->instructions[s];
    projection p = projection_of(layer);
    const uint8_t *from = layer->operands[operand]->data;
    size_t plane_bytes = chm_buffer_bytes(layer->operands[operand]) / p.planes[operand];
    size_t tile_bytes = plane_bytes / (p.filters / p.tile);
    for (size_t plane = 0; plane < p.planes[operand]; plane++, from += plane_bytes) {
        for (const role *own = b->roles; own < b->roles + ROLES; own++) {
            size_t tiles = own->layer == s ? b->heads * own->size / p.tile : 0;
            chm_memcpy(
                to, from + (own->layer == s ? own->first / p.tile + trip * tiles : 0) * tile_bytes,
                tiles * tile_bytes);
            to += tiles * tile_bytes;
        }
    }
}

/* Adds the instruction that fetches a trip's filters, and returns where it puts them. */
static chm_buffer *fetch_filters(chm_program *program, const head_loop *b)
{
    size_t bytes = 0;
    for (size_t s = b->first_layer; s < b->last; s++)
        for (size_t i = 0; i < CHM_MAX_OPERANDS; i++)
            bytes += padded_share(b, s, i);
    uint8_t *all = chm_alloc(program->job, b->trips, bytes), *to = all;
    for (uint32_t trip = 0; trip < b->trips; trip++)
        for (size_t s = b->first_layer; s < b->last; s++)
            for (size_t i = 0; i < CHM_MAX_OPERANDS; to += padded_share(b, s, i++))
                if (share_of(b, s, i))
                    copy_share(b, s, i, trip, to);
    chm_buffer *stored = chm_stored(program, CHIMERA_UINT8, all, b->trips * bytes);
    chm_buffer *filters = chm_temporary(program, stored->format, bytes);
    chm_strip_params params = {
        {(uint32_t)bytes, 0, (uint32_t)bytes, (uint32_t)stored->count}, CHM_STRIP_FETCH, 1, 0};
    chm_add_strip(program, b->program->instructions[b->first_layer], params, filters, stored);
    return filters;
}

/* Takes its operands from `filters` at `*offset`, which it moves past them. Returns its output. */
static chm_buffer *add_layer(chm_program *program, const head_loop *b, size_t s,
                             chm_buffer *filters, size_t *offset)
{
    const chm_instruction *layer = b->program->instructions[s];
    projection p = projection_of(layer);
    uint32_t count = filters_before(b, s, ROLES);
    chm_buffer *operands[CHM_MAX_OPERANDS];
    for (size_t i = 0; i < CHM_MAX_OPERANDS; *offset += padded_share(b, s, i++))
        operands[i] = share_of(b, s, i) ? chm_bytes_of(program, filters, layer->operands[i]->format,
                                                       (int64_t)*offset, (int64_t)share_of(b, s, i))
                                        : layer->operands[i];
    operands[0] = chm_temporary(program, layer->operands[0]->format, (size_t)p.rows * count);
    void *params = chm_duplicate(program->job, layer->params, layer->params_bytes, 1);
    set_filters(layer->op, params, count);
    chm_instruction *part = chm_add_for(program, layer, layer->op, params, layer->params_bytes,
                                        operands, CHM_MAX_OPERANDS);
    part->macs = layer->macs / p.filters * count * b->trips;
    part->source_macs = layer->source_macs;
    return operands[0];
}

static chm_buffer *add_convert(chm_program *program, const chm_instruction *convert,
                               chm_buffer *input)
{
    chm_convert_params params = *(const chm_convert_params *)convert->params;
    params.count = (uint32_t)input->count;
    chm_buffer *operands[] = {chm_temporary(program, convert->operands[0]->format, input->count),
                              input};
    chm_add_for(program, convert, CHM_OP_CONVERT, &params, sizeof params, operands, 2);
    return operands[0];
}

/* `made` has the outputs of the instructions from the first layer on. */
static void add_attention(chm_program *program, const head_loop *b, chm_buffer *const *made)
{
    const chm_instruction *attention = b->program->instructions[b->last];
    chm_heads *heads = chm_duplicate(program->job, attention->params, attention->params_bytes, 1);
    chm_buffer *operands[CHM_MAX_OPERANDS], *result = attention->operands[CHM_HEADS_Y];
    chm_memcpy(operands, attention->operands, sizeof operands);
    heads->heads = b->heads;
    for (size_t r = 0; r < ROLES; r++) {
        size_t layer = b->roles[r].layer;
        chm_heads_layout *layout = layout_of(heads, r);
        uint32_t row = filters_before(b, layer, ROLES);
        *layout = (chm_heads_layout){filters_before(b, layer, r), layout->batch / layout->row * row,
                                     layout->head, row};
        operands[CHM_HEADS_Q + r] = made[b->roles[r].maker - b->first_layer];
    }
    uint32_t rows = heads->batch * heads->queries, columns = b->heads * heads->value_size;
    operands[CHM_HEADS_Y] = chm_temporary(program, result->format, (size_t)rows * columns);
    chm_instruction *part = chm_add_for(program, attention, attention->op, heads,
                                        attention->params_bytes, operands, CHM_MAX_OPERANDS);
    part->macs = attention->macs;
    part->source_macs = attention->source_macs;
    uint32_t bytes = columns * chm_type_size(result->format.type);
    chm_strip_params store = {{bytes, 0, bytes, bytes * b->trips}, CHM_STRIP_STORE, rows, 0};
    chm_add_strip(program, attention, store, result, operands[CHM_HEADS_Y]);
}

static void add_loop(chm_program *program, const head_loop *b)
{
    chm_instruction *const *instructions = b->program->instructions;
    for (size_t s = b->first_layer; s < b->last; s++)
        if (!is_looped(b, s))
            chm_append_instruction(program, instructions[s]);
    size_t loop = chm_open_loop(program, instructions[b->last], b->trips), offset = 0;
    chm_buffer *filters = fetch_filters(program, b);
    chm_buffer **made = chm_alloc(program->job, b->last - b->first_layer, sizeof *made);
    for (size_t s = b->first; s < b->first_layer; s++)
        chm_append_instruction(program, instructions[s]);
    for (size_t s = b->first_layer; s < b->last; s++)
        if (has_role(b, s))
            made[s - b->first_layer] = add_layer(program, b, s, filters, &offset);
    for (const role *own = b->roles; own < b->roles + ROLES; own++)
        if (!made[own->maker - b->first_layer])
            made[own->maker - b->first_layer] =
                add_convert(program, instructions[own->maker], made[own->layer - b->first_layer]);
    add_attention(program, b, made);
    chm_close_loop(program, loop);
}

chm_program *chm_split_heads(chm_job *job, const chm_program *program, chm_head_split split)
{
    const chm_use *uses = chm_find_uses(job, program);
    chm_program *result = chm_program_like(job, program);
    size_t done = 0;
    for (size_t s = 0; s < program->instruction_count; s++) {
        head_loop b = {.program = program, .last = s};
        if (!find_loop(&b, uses, split) || b.first < done)
            continue;
        while (done < b.first)
            chm_append_instruction(result, program->instructions[done++]);
        add_loop(result, &b);
        done = s + 1;
    }
    if (!done)
        return NULL;
    while (done < program->instruction_count)
        chm_append_instruction(result, program->instructions[done++]);
    return result;
}
