#include "lib/cli/graph/verdict.h"

#include "lib/base/numbers.h"

#include <stdio.h>
#include <string.h>

static bool is_row_of_scores(const chm_slot *slot)
{
    bool row = slot->count == 1;
    for (int axis = 0; axis < slot->shape.rank; axis++)
        row |= slot->count > 0 && (size_t)slot->shape.dims[axis] == slot->count;
    return row && slot->format.type != CHIMERA_INT32;
}

/* As an autoencoder or a denoiser does, whose largest value is no class. */
static bool maps_signal_to_signal(const chm_signature *signature)
{
    enum {
        SHORTEST_SIGNAL = 64
    };
    size_t count = signature->outputs->count;
    return count >= SHORTEST_SIGNAL && signature->input_count > 0 &&
           chm_window_slot(signature, 0).count == count;
}

int chm_deciding_output(const chm_signature *signature)
{
    size_t labels = signature->labels.count;
    if (labels == 0)
        return signature->output_count > 0 && !signature->chunking.keeps_time &&
                       is_row_of_scores(signature->outputs) && !maps_signal_to_signal(signature)
                   ? 0
                   : -1;
    for (size_t i = 0; i < signature->output_count; i++) {
        size_t scores = signature->outputs[i].count;
        if (labels == (scores == 1 ? 2 : scores))
            return (int)i;
    }
    return -1;
}

void chm_relabel(chm_job *job, chm_signature *signature, chm_texts labels)
{
    if (labels.count == 0)
        return;
    signature->labels = labels;
    if (chm_deciding_output(signature) >= 0)
        return;
    if (signature->output_count == 0)
        chm_fail(job, "the model has no output to label; leave out --labels");
    const chm_slot *first = signature->outputs;
    chm_fail(job, "output '%s' needs %zu labels, but --labels has %zu; give one for each class",
             first->name, first->count == 1 ? 2 : first->count, signature->labels.count);
}

size_t chm_class_of(const double *scores, size_t count)
{
    return count == 1 ? scores[0] >= 0.5 : chm_index_of_largest(scores, count);
}

const char *chm_class_name(chm_job *job, const chm_signature *signature, size_t index)
{
    return index < signature->labels.count ? signature->labels.items[index]
                                           : chm_text(job, "%zu", index);
}

int chm_class_width(const chm_signature *signature)
{
    if (signature->labels.count == 0)
        return snprintf(NULL, 0, "%zu", signature->outputs->count - 1);
    size_t width = 0;
    for (size_t i = 0; i < signature->labels.count; i++) {
        size_t length = strlen(signature->labels.items[i]);
        width = length > width ? length : width;
    }
    return (int)width;
}
