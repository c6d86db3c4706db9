/* What is common to all operators: checking a node against its row, and typing its results. */
#include "lib/compiler/onnx/walk.h"

#include <string.h>

/* Looks for `word` among those of `list`, which `separator` parts and a space or `=` may end.
 * Returns what follows it, or NULL. */
static const char *after_word(const char *list, const char *word, char separator)
{
    const size_t length = strlen(word);
    for (;;) {
        if (length > 0 && strcspn(list, " =|") == length && strncmp(list, word, length) == 0)
            return list + length;
        list += strcspn(list, separator == ' ' ? " " : " |");
        if (*list++ != separator)
            return NULL;
    }
}

/* The first of the attribute's values that is not among `choices`, or NULL. */
static const char *stray_value(chm_job *job, const chm_onnx_attribute *attribute,
                               const char *choices)
{
    for (size_t i = 0; i < attribute->texts.count; i++)
        if (!after_word(choices, attribute->texts.items[i], '|'))
            return attribute->texts.items[i];
    for (size_t i = 0; i < attribute->count; i++) {
        char *number = chm_text(job, "%g", attribute->numbers[i]);
        if (!after_word(choices, number, '|'))
            return number;
        chm_release(number);
    }
    return NULL;
}

bool chm_onnx_accepts(chm_onnx_importer *importer, const chm_onnx_operator *op,
                      chm_onnx_attributes attributes, const char *node)
{
    chm_job *job = importer->graph->job;
    bool accepted = true;
    for (size_t i = 0; i < attributes.count; i++) {
        const chm_onnx_attribute *attribute = &attributes.items[i];
        const char *rest = after_word(op->attributes ? op->attributes : "", attribute->name, ' ');
        const char *stray = rest && *rest == '=' ? stray_value(job, attribute, rest + 1) : NULL;
        if (rest && !stray)
            continue;
        accepted = false;
        chm_refuse(job, &importer->refusals, "node", node,
                   chm_text(job, "%s: attribute %s%s%s is not supported", op->name, attribute->name,
                            stray ? "=" : "", stray ? stray : ""));
    }
    return accepted;
}

void chm_onnx_invoke(chm_onnx_call *c)
{
    if (c->input_count > c->op->most_inputs)
        chm_fail(c->job, "it has %zu inputs, but takes at most %zu", c->input_count,
                 c->op->most_inputs);
    const int64_t type = chm_onnx_has(c, 0) ? c->inputs[0].type : CHM_ONNX_FLOAT;
    for (size_t i = c->input_count; c->op->keeps_codes && i-- > 0;)
        if (c->inputs[i].form == CHM_ONNX_CODED && c->inputs[i].type == type)
            c->coded = &c->inputs[i];
    const uint64_t lacking = chm_onnx_lacking_scales(c);
    for (size_t i = 0; i < c->result_count; i++)
        c->results[i] = (chm_onnx_value){.type = type, .lacking = lacking};

    c->results[0].tensor = c->op->import(c);
    for (size_t i = 0; i < c->result_count; i++) {
        chm_onnx_value *result = &c->results[i];
        if (!result->tensor)
            continue;
        if (c->coded && result->type == type) {
            result->tensor =
                chm_quantised(c->graph, result->tensor, c->coded->tensor->quantisation);
            result->form = CHM_ONNX_CODED;
            result->open = c->coded->open;
        } else if (result->form == CHM_ONNX_PLAIN) {
            chm_onnx_fit_type(c, result);
        }
    }
}
