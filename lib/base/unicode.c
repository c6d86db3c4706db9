#include "lib/base/unicode.h"

#include <string.h>

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    REPLACEMENT = 0xFFFD
};

typedef struct encoding {
    size_t unit_bytes;
    bool big_endian;
} encoding;

size_t chm_put_utf8(uint32_t code, uint8_t *bytes)
{
    if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
        code = REPLACEMENT;
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3F));
    bytes[0] = (uint8_t)(leads[length] | code);
    return length;
}

uint32_t chm_join_surrogates(uint32_t high, uint32_t low)
{
    if (high >> 10 != 0xD800 >> 10 || low >> 10 != 0xDC00 >> 10)
        return 0;
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static uint32_t unit_at(const uint8_t *bytes, size_t index, encoding form)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < form.unit_bytes; i++)
        unit = unit << 8 |
               bytes[index * form.unit_bytes + (form.big_endian ? i : form.unit_bytes - 1 - i)];
    return unit;
}

static chm_bytes from_wide(chm_job *job, const uint8_t *bytes, size_t size, encoding form)
{
    size_t units = size / form.unit_bytes;
    uint8_t *text = chm_alloc(job, units + 1, form.unit_bytes + 1);
    size_t length = 0;
    for (size_t i = unit_at(bytes, 0, form) == BYTE_ORDER_MARK; i < units; i++) {
        uint32_t code = unit_at(bytes, i, form);
        uint32_t pair = i + 1 < units ? chm_join_surrogates(code, unit_at(bytes, i + 1, form)) : 0;
        i += pair != 0;
        length += chm_put_utf8(pair ? pair : code, text + length);
    }
    if (size % form.unit_bytes)
        length += chm_put_utf8(REPLACEMENT, text + length);
    return (chm_bytes){.data = text, .size = length};
}

chm_bytes chm_decode_text(chm_job *job, const void *bytes, size_t size)
{
    static const encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};
    for (size_t i = 0; i < sizeof wide / sizeof *wide; i++) {
        /* Without a mark, the zero bytes of an ASCII first character give the encoding away. */
        uint32_t first = size >= wide[i].unit_bytes ? unit_at(bytes, 0, wide[i]) : 0;
        if (first == BYTE_ORDER_MARK || (first >= '\t' && first < 0x7F))
            return from_wide(job, bytes, size, wide[i]);
    }
    if (size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0)
        return (chm_bytes){.data = (const uint8_t *)bytes + 3, .size = size - 3};
    return (chm_bytes){.data = bytes, .size = size};
}
