#include "lib/compiler/passes/attention/sums.h"

#include "lib/compiler/passes/index_map.h"

chm_sums chm_sums_of(chm_job *job, chm_tensor *tensor)
{
    chm_sums sums = {.count = chm_count(tensor)};
    sums.of = chm_alloc(job, sums.count, sizeof *sums.of);
    for (size_t i = 0; i < sums.count; i++)
        sums.of[i][0] = (chm_addend){tensor, 1, (int32_t)i};
    return sums;
}

int32_t *chm_broadcast_indices(chm_job *job, const chm_node *node, size_t input)
{
    chm_view view = {.shape = node->outputs[0]->shape};
    chm_broadcast_strides(&node->inputs[input]->shape, view.strides);
    return chm_view_indices(job, &view);
}

/* ---- One node's output in terms of its inputs ---- */

static void write_gather(const chm_node *node, chm_sums out)
{
    chm_tensor *x = node->inputs[0];
    const chm_tensor *positions = node->inputs[1];
    size_t inner = chm_span(&x->shape, node->as.axis + 1, x->shape.rank);
    size_t taken = chm_count(positions);
    size_t length = (size_t)x->shape.dims[node->as.axis];
    for (size_t block = 0; block < out.count / inner; block++) {
        size_t position = chm_gathered_position(positions->data[block % taken], length);
        size_t first = (block / taken * length + position) * inner;
        for (size_t i = 0; i < inner; i++)
            out.of[block * inner + i][0] = (chm_addend){x, 1, (int32_t)(first + i)};
    }
}

static void write_concat(const chm_node *node, chm_sums out)
{
    size_t outer = chm_span(&node->outputs[0]->shape, 0, node->as.axis);
    size_t first = 0;
    for (size_t part = 0; part < node->input_count; part++) {
        chm_tensor *x = node->inputs[part];
        size_t run = chm_count(x) / outer;
        for (size_t block = 0; block < outer; block++)
            for (size_t i = 0; i < run; i++)
                out.of[block * (out.count / outer) + first + i][0] =
                    (chm_addend){x, 1, (int32_t)(block * run + i)};
        first += run;
    }
}

static bool write_binary(chm_job *job, const chm_node *node, chm_sums out)
{
    chm_operator binary = node->as.binary;
    size_t first = binary == CHM_MUL && node->inputs[0]->data;
    chm_tensor *a = node->inputs[first], *b = node->inputs[1 - first];
    bool sum = binary == CHM_ADD || binary == CHM_SUB;
    if (!sum && !(b->data && (binary == CHM_MUL || binary == CHM_DIV)))
        return false;
    const int32_t *in_a = chm_broadcast_indices(job, node, first);
    const int32_t *in_b = chm_broadcast_indices(job, node, 1 - first);
    for (size_t i = 0; i < out.count; i++) {
        double weight = sum ? 1 : binary == CHM_MUL ? b->data[in_b[i]] : 1 / b->data[in_b[i]];
        out.of[i][0] = (chm_addend){a, weight, in_a[i]};
        if (sum)
            out.of[i][1] = (chm_addend){b, binary == CHM_SUB ? -1 : 1, in_b[i]};
    }
    return true;
}

static bool write_unary(const chm_node *node, chm_sums out)
{
    chm_unary unary = node->as.unary;
    if (unary.function == CHM_IDENTITY)
        unary = (chm_unary){CHM_AFFINE, 1, 0};
    for (size_t i = 0; i < out.count; i++)
        out.of[i][0] = (chm_addend){node->inputs[0], unary.alpha, (int32_t)i};
    return unary.function == CHM_AFFINE && unary.beta == 0;
}

static bool write_node(chm_job *job, const chm_node *node, chm_sums *out)
{
    chm_kind kind = node->kind;
    bool moves =
        kind == CHM_VIEW || kind == CHM_CONCAT || (kind == CHM_GATHER && node->inputs[1]->data);
    if (!(moves || kind == CHM_UNARY || kind == CHM_BINARY) || node->outputs[0]->integer ||
        chm_clamps(node))
        return false;
    out->count = chm_count(node->outputs[0]);
    out->of = chm_alloc(job, out->count, sizeof *out->of);
    if (kind == CHM_VIEW) {
        const int32_t *indices = chm_view_indices(job, &node->as.view);
        for (size_t i = 0; i < out->count; i++)
            out->of[i][0] = (chm_addend){node->inputs[0], 1, indices[i]};
    } else if (kind == CHM_CONCAT) {
        write_concat(node, *out);
    } else if (kind == CHM_GATHER) {
        write_gather(node, *out);
    }
    return moves || (kind == CHM_UNARY ? write_unary(node, *out) : write_binary(job, node, *out));
}

/* ---- Substitution ---- */

static bool substitute(chm_addend *sum, const chm_tensor *tensor, chm_sums definition)
{
    chm_addend result[4] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < 2 && sum[i].tensor; i++) {
        if (sum[i].tensor != tensor) {
            result[count++] = sum[i];
            continue;
        }
        const chm_addend *parts = definition.of[sum[i].index];
        for (size_t j = 0; j < 2 && parts[j].tensor; j++) {
            result[count] = parts[j];
            result[count++].weight *= sum[i].weight;
        }
    }
    sum[0] = result[0];
    sum[1] = result[1];
    return count <= 2;
}

bool chm_expand_sums(chm_job *job, chm_sums sums, const chm_node *node)
{
    chm_job *scratch = chm_job_child(job);
    chm_sums definition;
    bool fits = write_node(scratch, node, &definition);
    for (size_t i = 0; fits && i < sums.count; i++)
        fits = substitute(sums.of[i], node->outputs[0], definition);
    chm_job_free(scratch);
    return fits;
}
