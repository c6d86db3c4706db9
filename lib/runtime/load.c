#include "lib/runtime/instance.h"

enum {
    MAX_THREADS = 1024
};

/* A caller built against another release passes a shorter or longer struct. Fields that it lacks
 * read as zero; fields that we lack must be zero, or it is asking for something unknown. */
static chimera_status read_options(const chimera_options *given, chimera_options *options)
{
    *options = (chimera_options){0};
    if (given) {
        if (given->size < offsetof(chimera_options, kernels) + sizeof given->kernels)
            return CHIMERA_BAD_ARGUMENT;
        chm_memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
        for (size_t i = sizeof *options; i < given->size; i++)
            if (((const uint8_t *)given)[i])
                return chm_report(options->error, CHIMERA_BAD_ARGUMENT, "options", 0);
    }
    if (options->threads > MAX_THREADS)
        return chm_report(options->error, CHIMERA_BAD_ARGUMENT, "threads", 0);
    if (options->threads == 0)
        options->threads = 1;
    return CHIMERA_OK;
}

CHM_SELDOM static chimera_status load_measure(const void *blob, size_t blob_size,
                                              const chimera_options *given,
                                              chimera_options *options, size_t *size)
{
    chimera_status status = read_options(given, options);
    if (status == CHIMERA_OK)
        status = chm_verify_header(blob, blob_size, options->error);
    if (status != CHIMERA_OK)
        return status;
    const chm_header *header = blob;
    uint32_t extra =
        chm_times((uint32_t)options->threads - 1, chm_scratch_aligned(header->scratch_bytes));
    if (extra == CHM_TOO_LARGE)
        return chm_report(options->error, CHIMERA_BAD_ARGUMENT, "threads", 0);
    *size = extra ? chm_scratch_aligned(header->arena_bytes) + extra : header->arena_bytes;
    return CHIMERA_OK;
}

chimera_status chimera_arena_size_with(const void *blob, size_t blob_size,
                                       const chimera_options *options, size_t *size)
{
    chimera_options full;
    return size ? load_measure(blob, blob_size, options, &full, size) : CHIMERA_BAD_ARGUMENT;
}

chimera_status chimera_arena_size(const void *blob, size_t blob_size, size_t *size)
{
    return chimera_arena_size_with(blob, blob_size, NULL, size);
}

CHM_SELDOM chm_backend chm_choose_backend(const char *name)
{
    unsigned available = chm_available_backends();
    for (int backend = CHM_BACKENDS - 1; backend >= 0; backend--)
        if (available >> backend & 1 && (!name || chm_same_text(name, chm_backend_name(backend))))
            return (chm_backend)backend;
    return CHM_BACKENDS;
}

CHM_SELDOM chimera_status chm_check_blob(const void *blob, size_t blob_size,
                                         const chimera_op *const *ops,
                                         const chimera_options *options, chm_checked *checked)
{
    const chm_header *header = blob;
    chimera_options *full = &checked->options;
    chimera_status status = load_measure(blob, blob_size, options, full, &checked->arena_size);
    if (status == CHIMERA_OK)
        status = chm_verify_records(header, full->error);
    for (uint32_t i = 0; status == CHIMERA_OK && i < header->nodes.count; i++)
        status = chm_verify_node(header, i, ops, full);
    if (status != CHIMERA_OK)
        return status;
    checked->backend = chm_choose_backend(full->backend);
    if (checked->backend == CHM_BACKENDS)
        return chm_report(full->error, CHIMERA_NO_BACKEND, full->backend, 0);
    return CHIMERA_OK;
}

static chimera_status check_setting(const void *arena, size_t arena_size, size_t needed,
                                    const chimera_options *options)
{
    if (arena_size < needed)
        return chm_report(options->error, CHIMERA_SMALL_ARENA, NULL, needed);
    if (!arena)
        return chm_report(options->error, CHIMERA_BAD_ARGUMENT, "arena", 0);
    if ((uintptr_t)arena % CHIMERA_ALIGNMENT)
        return chm_report(options->error, CHIMERA_MISALIGNED, "arena", CHIMERA_ALIGNMENT);
    if (options->threads > 1 && !options->parallel_for)
        return chm_report(options->error, CHIMERA_BAD_ARGUMENT, "parallel_for", 0);
    return CHIMERA_OK;
}

CHM_SELDOM chimera_status chimera_load_subset(const void *blob, size_t blob_size, void *arena,
                                              size_t arena_size, const chimera_op *const *ops,
                                              const chimera_options *options, chimera **model)
{
    if (model)
        *model = NULL;
    if (!model || !ops)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *header = blob;
    chm_checked checked;
    /* The arena comes last, so that a small one hides neither damage nor a missing op. */
    chimera_status status = chm_check_blob(blob, blob_size, ops, options, &checked);
    if (status == CHIMERA_OK)
        status = check_setting(arena, arena_size, checked.arena_size, &checked.options);
    if (status != CHIMERA_OK)
        return status;

    chimera *instance = chm_memset(arena, 0, chm_instance_bytes(header->ports.count));
    instance->blob = header;
    instance->ops = ops;
    instance->data = (uint8_t *)arena + chm_instance_bytes(header->ports.count);
    instance->options = checked.options;
    instance->backend = checked.backend;
#if CHM_X86
    instance->two_pipes = checked.backend == CHM_AVX512 && chm_has_two_pipes();
#endif
    *model = instance;
    return chimera_reset(instance);
}
