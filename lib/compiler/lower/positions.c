/* Nodes that find positions, or write to them. */
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"
#include "ops/movement/scatter.h"
#include "ops/reduce/top_k.h"

void chm_lower_top_k(chm_program *program, const chm_node *node)
{
    const chm_tensor *x = node->inputs[0], *places = node->outputs[0];
    int axis = node->as.top_k.axis;
    chm_top_k_params params = {.smallest = !node->as.top_k.largest,
                               .outer = (uint32_t)chm_span(&x->shape, 0, axis),
                               .length = (uint32_t)x->shape.dims[axis],
                               .k = (uint32_t)places->shape.dims[axis],
                               .inner = (uint32_t)chm_span(&x->shape, axis + 1, x->shape.rank)};
    chm_buffer *operands[] = {chm_buffer_of(program, places), chm_buffer_of(program, x)};
    chm_add_instruction(program, CHM_OP_TOP_K, &params, sizeof params, operands, 2);
}

/* Sums need a format with no zero point, which holds their terms too. */
static chm_format merging_format(const chm_node *node)
{
    const chm_tensor *y = node->outputs[0];
    if (node->as.scatter.merge != CHM_MERGE_ADD || y->integer)
        return y->format;
    double terms = fmax(chm_tensor_reach(node->inputs[0]), chm_tensor_reach(node->inputs[1]));
    return chm_fx32_for(fmax(terms, chm_tensor_reach(y)));
}

void chm_lower_scatter(chm_program *program, const chm_node *node)
{
    static const chm_scatter_mode modes[] = {[CHM_MERGE_REPLACE] = CHM_SCATTER_REPLACE,
                                             [CHM_MERGE_ADD] = CHM_SCATTER_ADD,
                                             [CHM_MERGE_MAX] = CHM_SCATTER_MAX,
                                             [CHM_MERGE_MIN] = CHM_SCATTER_MIN};
    const chm_shape *shape = &node->inputs[0]->shape;
    int axis = node->as.scatter.axis;
    chm_scatter_params params = {.mode = modes[node->as.scatter.merge],
                                 .outer = (uint32_t)chm_span(shape, 0, axis),
                                 .length = (uint32_t)shape->dims[axis],
                                 .picks = (uint32_t)chm_count(node->inputs[2]),
                                 .inner = (uint32_t)chm_span(shape, axis + 1, shape->rank)};
    chm_format format = merging_format(node);
    chm_buffer *operands[4] = {chm_result_as(program, node->outputs[0], format)};
    for (int i = 0; i < 3; i++)
        operands[1 + i] =
            chm_buffer_as(program, node->inputs[i], i < 2 ? format : CHM_WHOLE_NUMBERS);
    chm_add_instruction(program, CHM_OP_SCATTER, &params, sizeof params, operands, 4)->in_place =
        1U << 1;
    chm_deliver(program, node->outputs[0], operands[0]);
}
