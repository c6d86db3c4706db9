/* Reading the caller's structs, and the tensors that they name. */
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/ir/make.h"

#include <string.h>

void chm_read_spec(chm_job *job, void *spec, size_t size, const void *given, const char *type)
{
    enum {
        LARGEST_SPEC = 1024
    };
    size_t given_size = 0;
    if (given)
        memcpy(&given_size, given, sizeof given_size);
    if (!given || given_size < size || given_size > LARGEST_SPEC)
        chm_fail(job, "give a %s whose `size` is set to its sizeof", type);
    for (size_t i = size; i < given_size; i++)
        if (((const uint8_t *)given)[i])
            chm_fail(job, "a %s uses fields of a later release than " CHIMERA_VERSION, type);
    memcpy(spec, given, size);
}

void chm_copy_floats(chm_job *job, double *to, const float *from, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(from[i]))
            chm_fail(job, "value %zu of '%s' is not a finite number", i, name);
        to[i] = from[i];
    }
}

chm_shape chm_spec_shape(chm_job *job, uint32_t rank, const uint32_t *shape)
{
    if (rank > CHIMERA_MAX_RANK)
        chm_fail(job, "a shape has %u axes; the limit is %d", (unsigned)rank, CHIMERA_MAX_RANK);
    chm_shape result = {.rank = (int)rank};
    for (uint32_t axis = 0; axis < rank; axis++) {
        chm_need_size(job, shape[axis], 1, "the length of an axis");
        result.dims[axis] = shape[axis];
    }
    chm_need_valid_shape(job, &result);
    return result;
}

chm_tensor *chm_named_tensor(const chimera_builder *builder, const char *name)
{
    chm_tensor *tensor = name ? chm_names_get(&builder->tensors, name) : NULL;
    if (!tensor)
        chm_fail(builder->job, "there is no tensor called '%s'; describe it first",
                 name ? name : "");
    return tensor;
}

void chm_name_tensor(chimera_builder *builder, const char *name, chm_tensor *tensor)
{
    if (!name || !*name)
        chm_fail(builder->job, "every tensor needs a name");
    if (chm_names_get(&builder->tensors, name))
        chm_fail(builder->job, "there is already a tensor called '%s'", name);
    tensor->name = chm_text(builder->job, "%s", name);
    chm_names_put(builder->job, &builder->tensors, tensor->name, tensor);
}
