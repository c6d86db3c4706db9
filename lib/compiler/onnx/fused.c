/* The layers that ONNX Runtime's optimisers fuse, taken apart again. */
#include "lib/compiler/onnx/call.h"

#include <string.h>

/* The operator that the attribute `activation` names, with the parameters that came with it. */
static chm_tensor *activated(const chm_onnx_call *c, chm_tensor *x)
{
    static const char *const usual[] = {"alpha", "beta", "gamma"}, *const bounds[] = {"min", "max"};
    static const char *const spelt[] = {"activation_alpha", "activation_beta", "activation_gamma"};
    const char *name = chm_onnx_text(c, "activation", "");
    if (!*name)
        return x;
    const chm_onnx_list listed = chm_onnx_numbers(c, "activation_params", CHM_ONNX_NO_INPUT);
    chm_onnx_attribute items[3];
    chm_onnx_attributes attributes = {items, 0};
    for (size_t i = 0; i < 3; i++) {
        const chm_onnx_list own = chm_onnx_numbers(c, spelt[i], CHM_ONNX_NO_INPUT);
        const double *value = i < listed.count ? &listed.values[i] : own.count ? own.values : NULL;
        if (value)
            items[attributes.count++] = (chm_onnx_attribute){
                i < 2 && strcmp(name, "Clip") == 0 ? bounds[i] : usual[i], "", value, .count = 1};
    }
    return chm_onnx_function(c, name, attributes, x);
}

static chm_tensor *plus(const chm_onnx_call *c, chm_tensor *x, size_t index)
{
    return chm_onnx_has(c, index) ? chm_combine(c->graph, CHM_ADD, x, chm_onnx_input(c, index)) : x;
}

/* ---- Products ---- */

static chm_tensor *import_conv(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0), *weights = chm_onnx_input(c, 1);
    return activated(c, plus(c, chm_onnx_convolve(c, x, weights, chm_onnx_optional(c, 2)), 3));
}

static chm_tensor *import_gemm(chm_onnx_call *c)
{
    chm_tensor *a = chm_onnx_input(c, 0), *b = chm_onnx_input(c, 1);
    return activated(c, chm_onnx_gemm(c, a, b, chm_onnx_optional(c, 2)));
}

static chm_tensor *factor(const chm_onnx_call *c, size_t index, const char *batch_last,
                          const char *transposed)
{
    chm_tensor *x = chm_onnx_input(c, index);
    const int last = x->shape.rank - 1;
    if (last > 1 && chm_onnx_int(c, batch_last, 0))
        x = chm_move_axis(c->graph, x, 0, last - 1);
    if (last > 0 && chm_onnx_int(c, transposed, 0))
        x = chm_move_axis(c->graph, x, last, last - 1);
    return x;
}

static chm_tensor *import_matmul(chm_onnx_call *c)
{
    chm_tensor *a = factor(c, 0, "transBatchA", "transA"),
               *b = factor(c, 1, "transBatchB", "transB");
    return chm_onnx_affine(c, chm_matmul(c->graph, a, b), chm_onnx_float(c, "alpha", 1), 0);
}

/* ---- Functions ---- */

static chm_tensor *import_gelu(chm_onnx_call *c)
{
    return chm_onnx_apply(c, (chm_function)c->op->variant, plus(c, chm_onnx_input(c, 0), 1));
}

static chm_tensor *import_gemm_gelu(chm_onnx_call *c)
{
    chm_tensor *x = chm_onnx_input(c, 0);
    x = chm_matmul(c->graph, x, chm_onnx_input(c, 1));
    return chm_onnx_apply(c, CHM_GELU_TANH, plus(c, x, 2));
}

static chm_tensor *import_quick_gelu(chm_onnx_call *c)
{
    return chm_onnx_swish(c, chm_onnx_input(c, 0), chm_onnx_float(c, "alpha", 1.702F));
}

/* ---- Norms ---- */

/* The simplified form, an RMS norm, has no bias of its own. */
static chm_tensor *import_skip_norm(chm_onnx_call *c)
{
    const bool rms = c->op->variant;
    chm_tensor *sum = plus(c, chm_onnx_input(c, 0), rms ? 3 : 4);
    sum = chm_combine(c->graph, CHM_ADD, sum, chm_onnx_input(c, 1));
    chm_onnx_give(c, 3, sum);
    chm_tensor *gains = chm_onnx_input(c, 2), *biases = rms ? NULL : chm_onnx_optional(c, 3);
    return chm_normalise(c->graph, sum, gains, biases,
                         (chm_norm){chm_onnx_float(c, "epsilon", 1e-12), rms});
}

enum {
    WORDS,
    SEGMENTS,
    WORD_TABLE,
    POSITION_TABLE,
    SEGMENT_TABLE,
    GAIN,
    BIAS,
    MASK,
    POSITIONS, /* in the quantised form, a scale for each constant, and then their zero points */
    CONSTANTS = BIAS - WORD_TABLE + 1
};

static chm_tensor *embedding_constant(const chm_onnx_call *c, size_t index)
{
    const size_t scale = POSITIONS + index - WORD_TABLE;
    return c->op->variant ? chm_onnx_real(c, (chm_onnx_coding){index, scale, scale + CONSTANTS}, 0)
                          : chm_onnx_input(c, index);
}

static chm_tensor *embedded(const chm_onnx_call *c, size_t table, chm_tensor *indices)
{
    return chm_gather(c->graph, embedding_constant(c, table), indices, 0);
}

static chm_tensor *import_embedding_norm(chm_onnx_call *c)
{
    chm_graph *graph = c->graph;
    chm_tensor *words = chm_onnx_input(c, WORDS);
    chm_need_rank(c->job, words, 2, "the input");
    chm_tensor *positions = !c->op->variant && chm_onnx_has(c, POSITIONS)
                                ? chm_onnx_input(c, POSITIONS)
                                : chm_counting(graph, chm_last_dim(words), 1, 2);
    chm_tensor *sum = embedded(c, WORD_TABLE, words);
    sum = chm_combine(graph, CHM_ADD, sum, embedded(c, POSITION_TABLE, positions));
    if (chm_onnx_has(c, SEGMENTS))
        sum = chm_combine(graph, CHM_ADD, sum,
                          embedded(c, SEGMENT_TABLE, chm_onnx_input(c, SEGMENTS)));

    chm_tensor *kept =
        chm_onnx_has(c, MASK)
            ? chm_combine(graph, CHM_EQUAL, chm_onnx_input(c, MASK), chm_scalar(graph, 1))
            : chm_broadcast(graph, chm_scalar(graph, 0), words->shape);
    chm_onnx_give(c, 1, chm_squeezed(graph, chm_reduced(graph, kept, CHM_SUM, 2, false), 2));
    chm_onnx_give(c, 2, sum);
    for (size_t i = 0; i < c->result_count; i += 2)
        c->results[i].type = c->inputs[c->op->variant ? POSITIONS : WORD_TABLE].type;
    chm_tensor *gain = embedding_constant(c, GAIN);
    return chm_normalise(graph, sum, gain, embedding_constant(c, BIAS),
                         (chm_norm){chm_onnx_float(c, "epsilon", 1e-12), false});
}

#define ACTIVATION                                                                                 \
    "activation=Clip|Elu|HardSigmoid|HardSwish|LeakyRelu|Relu|Selu|Sigmoid|Softplus|Softsign|"     \
    "Tanh|ThresholdedRelu"

const chm_onnx_operator chm_onnx_fused[] = {
    {"com.microsoft.BiasGelu", import_gelu, 2, .variant = CHM_GELU},
    {"com.microsoft.EmbedLayerNormalization", import_embedding_norm, 9,
     .attributes = "epsilon mask_index_type"},
    {"com.microsoft.FastGelu", import_gelu, 2, .variant = CHM_GELU_TANH},
    {"com.microsoft.FusedConv", import_conv, 4,
     .attributes = ACTIVATION " activation_params " CHM_ONNX_WINDOW " dilations group"},
    {"com.microsoft.FusedGemm", import_gemm, 3,
     .attributes =
         ACTIVATION " activation_alpha activation_beta activation_gamma alpha beta transA transB"},
    {"com.microsoft.FusedMatMul", import_matmul, 2,
     .attributes = "alpha transA transB transBatchA transBatchB"},
    {"com.microsoft.Gelu", import_gelu, 1, .variant = CHM_GELU},
    {"com.microsoft.GemmFastGelu", import_gemm_gelu, .most_inputs = 3},
    {"com.microsoft.QEmbedLayerNormalization", import_embedding_norm, 18, "epsilon", .variant = 1},
    {"com.microsoft.QuickGelu", import_quick_gelu, 1, .attributes = "alpha"},
    {"com.microsoft.SkipLayerNormalization", import_skip_norm, 5, .attributes = "epsilon"},
    {"com.microsoft.SkipSimplifiedLayerNormalization", import_skip_norm, 4, "epsilon",
     .variant = 1},
    {"com.microsoft.TransposeMatMul", import_matmul, 2, .attributes = "alpha transA transB"},
    {0},
};
