#include "lib/runtime/blob.h"

static uint32_t blob_mix(uint32_t sum, uint32_t word)
{
    sum ^= word;
    return (sum << 13 | sum >> 19) * 0x9E3779B1U;
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    chm_memcpy(&word, bytes, sizeof word);
    return word;
}

uint32_t chm_checksum(const void *data, size_t bytes)
{
    /* Four sums, so that the multiplications overlap. */
    uint32_t a = 1, b = 2, c = 3, d = 4;
    for (const uint8_t *at = data, *end = at + bytes; at < end; at += 16) {
        a = blob_mix(a, word_at(at));
        b = blob_mix(b, word_at(at + 4));
        c = blob_mix(c, word_at(at + 8));
        d = blob_mix(d, word_at(at + 12));
    }
    return blob_mix(blob_mix(blob_mix(blob_mix((uint32_t)bytes, a), b), c), d);
}

void chm_describe_call(const chm_header *blob, const chm_node_record *node, chm_call *call)
{
    /* In two parts, because on x86 gcc clears the whole with a slow string instruction. */
    chm_memset(call, 0, offsetof(chm_call, data));
    chm_memset(call->data, 0, sizeof call->data);
    call->scratch = NULL;
    call->params = chm_at(blob, node->params.offset);
    call->params_bytes = node->params.count;
    for (uint32_t i = 0; i < node->operands.count; i++) {
        const chm_tensor_record *tensor = chm_operand(blob, node, i);
        call->bytes[i] = tensor->bytes;
        call->types[i] = tensor->type;
    }
}

CHM_SELDOM const char *chm_alias_of(const chm_header *blob, uint32_t port)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++)
        if (chm_same_text(chm_text_at(blob, entries[i].key), "alias") && port-- == 0)
            return chm_text_at(blob, entries[i].value);
    return NULL;
}

CHM_SELDOM uint32_t chm_find_port(const chm_header *blob, const char *name)
{
    for (uint32_t i = 0; i < blob->ports.count; i++)
        if (chm_same_text(chm_text_at(blob, chm_ports(blob)[i].name), name))
            return i;
    const char *alias;
    for (uint32_t i = 0; i < blob->ports.count && (alias = chm_alias_of(blob, i)); i++)
        if (chm_same_text(alias, name))
            return i;
    return blob->ports.count;
}
