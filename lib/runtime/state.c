/* Reset, save and restore. A saved state is a header and then the start of the arena's data. */
#include "lib/runtime/instance.h"

enum {
    STATE_MAGIC = 0x534D4843 /* "CHMS" */,
    STATE_VERSION = 1
};

typedef struct state_header {
    uint32_t magic;
    uint32_t version;
    uint32_t blob_bytes;
    uint32_t blob_checksum;
    uint32_t bytes;
    uint32_t checksum;
} state_header;

CHM_SELDOM chimera_status chimera_reset(chimera *model)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *blob = model->blob;
    chm_memcpy(model->data, chm_at(blob, blob->state.offset), blob->state.count);
    return CHIMERA_OK;
}

size_t chimera_state_size(const chimera *model)
{
    return model ? sizeof(state_header) + model->blob->state.count : 0;
}

chimera_status chimera_save_state(const chimera *model, void *saved, size_t size)
{
    if (!model || !saved)
        return CHIMERA_BAD_ARGUMENT;
    if (size < chimera_state_size(model))
        return CHIMERA_WRONG_SIZE;
    const chm_header *blob = model->blob;
    state_header header = {STATE_MAGIC,       STATE_VERSION,
                           blob->blob_bytes,  blob->checksum,
                           blob->state.count, chm_checksum(model->data, blob->state.count)};
    chm_memcpy(saved, &header, sizeof header);
    chm_memcpy((uint8_t *)saved + sizeof header, model->data, header.bytes);
    return CHIMERA_OK;
}

chimera_status chimera_restore_state(chimera *model, const void *saved, size_t size)
{
    if (!model || !saved)
        return CHIMERA_BAD_ARGUMENT;
    state_header header;
    if (size < sizeof header)
        return CHIMERA_TRUNCATED;
    chm_memcpy(&header, saved, sizeof header);
    const chm_header *blob = model->blob;
    if (header.magic == STATE_MAGIC && header.version > STATE_VERSION)
        return CHIMERA_NEWER_VERSION;
    if (header.magic != STATE_MAGIC || header.version == 0 ||
        header.blob_bytes != blob->blob_bytes || header.blob_checksum != blob->checksum ||
        header.bytes != blob->state.count)
        return CHIMERA_WRONG_STATE;
    if (size < chimera_state_size(model))
        return CHIMERA_TRUNCATED;
    const uint8_t *contents = (const uint8_t *)saved + sizeof header;
    if (chm_checksum(contents, header.bytes) != header.checksum)
        return CHIMERA_BAD_CHECKSUM;
    chm_memcpy(model->data, contents, header.bytes);
    return CHIMERA_OK;
}
