/* Looks up a blob's metadata by key. */
#include "lib/runtime/tools.h"

const char *chm_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++)
        if (*text++ != *prefix)
            return NULL;
    return text;
}

const char *chm_find_entry(const chm_header *blob, const char *prefix, const char *key)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *rest = chm_after(chm_text_at(blob, entries[i].key), prefix);
        if (rest && chm_same_text(rest, key))
            return chm_text_at(blob, entries[i].value);
    }
    return NULL;
}

const char *chimera_metadata(const void *blob, size_t blob_size, const char *key)
{
    if (!key || chm_verify_header(blob, blob_size, NULL) != CHIMERA_OK ||
        chm_verify_records(blob, NULL) != CHIMERA_OK)
        return NULL;
    return chm_find_entry(blob, CHM_USER_KEY, key);
}
