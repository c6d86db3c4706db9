/* The calls that refer to every op, apart so that firmware which lists its ops links no others. */
#include "ops/all.h"

chimera_status chimera_load_with(const void *blob, size_t blob_size, void *arena, size_t arena_size,
                                 const chimera_options *options, chimera **model)
{
    return chimera_load_subset(blob, blob_size, arena, arena_size, chm_all_ops, options, model);
}

chimera_status chimera_load(const void *blob, size_t blob_size, void *arena, size_t arena_size,
                            chimera **model)
{
    return chimera_load_with(blob, blob_size, arena, arena_size, NULL, model);
}

chimera_status chimera_verify(const void *blob, size_t blob_size, const chimera_options *options,
                              chimera_blob_info *info)
{
    return chimera_verify_subset(blob, blob_size, chm_all_ops, options, info);
}
