#include "lib/runtime/tools.h"

uint32_t chm_hash(uint32_t hash, const void *data, size_t bytes)
{
    const size_t whole = bytes / 16 * 16;
    uint32_t words[8] = {hash, chm_checksum(data, whole), (uint32_t)bytes};
    chm_memcpy(&words[4], (const uint8_t *)data + whole, bytes - whole);
    return chm_checksum(words, sizeof words);
}
