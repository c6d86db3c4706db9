#include "lib/cli/run/stack.h"

#include "lib/cli/flags.h"
#include "lib/io/folder.h"
#include "lib/io/npy.h"
#include "lib/io/output.h"

struct chm_stack {
    const chm_signature *signature;
    chm_output **files;
    size_t samples;
};

static void write_header(const chm_stack *stack, size_t output)
{
    const chm_slot *slot = &stack->signature->outputs[output];
    size_t shape[CHM_MAX_RANK + 1] = {stack->samples};
    for (int axis = 0; axis < slot->shape.rank; axis++)
        shape[axis + 1] = (size_t)slot->shape.dims[axis];
    char header[CHM_NPY_HEADER_BYTES];
    chm_npy_header(slot->element, slot->shape.rank + 1, shape, header);
    chm_output_write(stack->files[output], header, sizeof header);
}

chm_stack *chm_stack_open(chm_cli *cli, const char *folder, const chm_signature *signature)
{
    chm_job *job = cli->job;
    chm_stack *stack = chm_alloc(job, 1, sizeof *stack);
    stack->signature = signature;
    stack->files = chm_alloc(job, signature->output_count, sizeof *stack->files);
    chm_make_folder(job, folder);
    for (size_t i = 0; i < signature->output_count; i++) {
        const char *path = chm_text(job, "%s/output_%zu.npy", folder, i);
        chm_refuse_overwrite(cli, "-o", path);
        stack->files[i] = chm_output_open(job, path);
        write_header(stack, i);
    }
    return stack;
}

static void write_values(chm_output *file, const chm_slot *slot, const double *values)
{
    enum {
        BLOCK = 512
    };
    bool quantised =
        slot->element.kind != 'f' && slot->format.type != 0 && slot->format.type != CHIMERA_FX32;
    for (size_t first = 0; first < slot->count; first += BLOCK) {
        size_t count = slot->count - first < BLOCK ? slot->count - first : BLOCK;
        double numbers[BLOCK];
        uint8_t bytes[sizeof numbers];
        for (size_t i = 0; i < count; i++) {
            double real = values[first + i];
            numbers[i] = quantised ? real / slot->format.scale + slot->format.zero : real;
        }
        chm_store_elements(slot->element, numbers, count, bytes);
        chm_output_write(file, bytes, count * slot->element.size);
    }
}

void chm_stack_add(chm_stack *stack, const double *const *outputs)
{
    for (size_t i = 0; i < stack->signature->output_count; i++)
        write_values(stack->files[i], &stack->signature->outputs[i], outputs[i]);
    stack->samples++;
}

void chm_stack_commit(chm_stack *stack)
{
    if (stack->samples == 0)
        return;
    for (size_t i = 0; i < stack->signature->output_count; i++) {
        chm_output_rewind(stack->files[i]);
        write_header(stack, i);
    }
    chm_output_commit(stack->files, stack->signature->output_count);
}
