#include "lib/compiler/reference/evaluators.h"

/* clang-format off */
static chm_evaluator *const evaluators[CHM_KINDS] = {
    [CHM_ATTENTION] = chm_evaluate_attention,
    [CHM_BINARY] = chm_evaluate_binary,
    [CHM_CHAIN] = chm_evaluate_chain,
    [CHM_CONCAT] = chm_evaluate_concat,
    [CHM_CONV] = chm_evaluate_conv,
    [CHM_CUSTOM] = chm_evaluate_custom,
    [CHM_DENSE] = chm_evaluate_dense,
    [CHM_GATHER] = chm_evaluate_gather,
    [CHM_MATMUL] = chm_evaluate_matmul,
    [CHM_NORM] = chm_evaluate_norm,
    [CHM_PAD] = chm_evaluate_pad,
    [CHM_POOL] = chm_evaluate_pool,
    [CHM_RECURRENT] = chm_evaluate_recurrent,
    [CHM_REDUCE] = chm_evaluate_reduce,
    [CHM_SCATTER] = chm_evaluate_scatter,
    [CHM_SIGNAL] = chm_evaluate_signal,
    [CHM_SOFTMAX] = chm_evaluate_softmax,
    [CHM_SPECTRUM] = chm_evaluate_spectrum,
    [CHM_STFT] = chm_evaluate_stft,
    [CHM_TABLE] = chm_evaluate_table,
    [CHM_TFLITE_BINARY] = chm_evaluate_tflite_binary,
    [CHM_TFLITE_LSTM] = chm_evaluate_tflite_lstm,
    [CHM_TOP_K] = chm_evaluate_top_k,
    [CHM_UNARY] = chm_evaluate_unary,
    [CHM_VIEW] = chm_evaluate_view,
};
/* clang-format on */

void chm_evaluate(chm_job *job, const chm_node *node, const double *const *inputs,
                  double *const *outputs)
{
    if (!evaluators[node->kind])
        chm_fail(job, "node '%s' has no float reference", node->name);
    size_t elements = 0;
    for (size_t i = 0; i < node->output_count; i++)
        elements += chm_count(node->outputs[i]);
    if (elements == 0)
        return;

    chm_job *scratch = chm_job_child(job);
    evaluators[node->kind](scratch, node, inputs, outputs);
    chm_job_free(scratch);
    for (size_t i = 0; i < node->output_count; i++)
        chm_round_result(node, node->outputs[i], outputs[i], chm_count(node->outputs[i]));
}
