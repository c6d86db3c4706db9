#include "ops/product/matmul.h"
#include "lib/compiler/lower/lower.h"
#include "lib/compiler/lower/words.h"

enum {
    /* 255 * 255 times this fits 32 bits. */
    MOST_BYTE_DEPTH = 1 << 15
};

static bool is_bytes(const chm_tensor *tensor)
{
    if (!tensor->data)
        return tensor->format.type == CHIMERA_INT8;
    const chm_quantisation *quantisation = tensor->quantisation;
    return quantisation && quantisation->channels == 1 && chm_type_size(quantisation->type) == 1;
}

static chm_buffer *as_words(chm_program *program, const chm_tensor *tensor, bool whole)
{
    if (whole)
        return chm_buffer_as(program, tensor, CHM_WHOLE_NUMBERS);
    if (!tensor->data && tensor->format.type == CHIMERA_FX32)
        return chm_buffer_of(program, tensor);
    return chm_buffer_as(program, tensor, chm_fx32_for(chm_tensor_reach(tensor)));
}

void chm_lower_matmul(chm_program *program, const chm_node *node)
{
    const chm_tensor *a = node->inputs[0], *b = node->inputs[1];
    chm_matmul_params params = {.batches = {(uint32_t)a->shape.dims[0], (uint32_t)b->shape.dims[0]},
                                .rows = (uint32_t)a->shape.dims[1],
                                .columns = (uint32_t)b->shape.dims[1],
                                .dot = {.depth = (uint32_t)a->shape.dims[2]}};
    bool bytes = is_bytes(a) && is_bytes(b) && params.dot.depth <= MOST_BYTE_DEPTH;
    bool whole = a->integer && b->integer;
    chm_buffer *operands[3] = {chm_buffer_of(program, node->outputs[0])};
    for (int i = 0; i < 2; i++) {
        const chm_tensor *input = node->inputs[i];
        operands[1 + i] = bytes ? chm_buffer_of(program, input) : as_words(program, input, whole);
        params.dot.zeros[i] = operands[1 + i]->format.zero;
    }
    chm_format to = operands[0]->format;
    double scale = operands[1]->format.scale * operands[2]->format.scale;
    params.tflite = node->tflite && bytes;
    if (params.tflite) {
        scale = (float)scale; /* as TFLite multiplies them */
    } else if (!bytes) {
        /* Just enough that no sum of such products wraps. */
        params.dot.trim = whole ? 0 : (chm_shift_up_to(1, params.dot.depth) + 1) / 2;
        scale = ldexp(scale, 2 * (int)params.dot.trim);
        params.dot.drop = chm_shift_up_to(scale, chm_word_scale(to));
        scale = ldexp(scale, (int)params.dot.drop);
    }
    params.narrowing = chm_narrowing_to(to, scale, node->clamp);
    chm_add_instruction(program, CHM_OP_MATMUL, &params, sizeof params, operands, 3)->macs =
        chm_node_macs(node);
}
