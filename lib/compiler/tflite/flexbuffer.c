#include "lib/compiler/tflite/flexbuffer.h"

#include "lib/base/numbers.h"

#include <inttypes.h>
#include <string.h>

/* The format's numbers for types, which lie above two bits of width. */
enum {
    SIGNED = 1,
    UNSIGNED = 2,
    MAP = 9,
    TRUTH = 26
};

/* Positions before the start wrap round, and fail like those past the end. */
static uint64_t number_at(const chm_flat_file *file, uint64_t at, uint64_t width)
{
    if (width != 1 && width != 2 && width != 4 && width != 8)
        chm_fail(file->job, "its options are damaged; export or copy the file again");
    return chm_little_endian(file->bytes + chm_flat_span(file, at, width).at, (size_t)width);
}

/* Offsets lead backwards. */
static uint64_t followed(const chm_flat_file *file, uint64_t at, uint64_t width)
{
    return at - number_at(file, at, width);
}

static bool has_text(const chm_flat_file *file, uint64_t at, const char *text)
{
    const size_t size = strlen(text) + 1;
    return at < file->size && size <= file->size - at && memcmp(file->bytes + at, text, size) == 0;
}

/* The root is at the end. Before a map's values come its keys, their width and its size; after
 * them, a byte for the type of each. */
static bool find_integer(const chm_flat_file *file, const char *key, int64_t *value)
{
    const uint64_t root_width = number_at(file, file->size - 1, 1);
    const uint64_t root_type = number_at(file, file->size - 2, 1), width = 1U << (root_type & 3);
    if (root_type >> 2 != MAP)
        return false;
    const uint64_t values = followed(file, file->size - 2 - root_width, root_width);
    const uint64_t count = number_at(file, values - width, width);
    const uint64_t keys = followed(file, values - 3 * width, width);
    const uint64_t key_width = number_at(file, values - 2 * width, width);
    for (uint64_t i = 0; i < count; i++) {
        if (!has_text(file, followed(file, keys + i * key_width, key_width), key))
            continue;
        const uint64_t type = number_at(file, values + count * width + i, 1) >> 2;
        const uint64_t sign = type == SIGNED ? (uint64_t)1 << (8 * width - 1) : 0;
        *value = (int64_t)((number_at(file, values + i * width, width) ^ sign) - sign);
        return type == SIGNED || type == UNSIGNED || type == TRUTH;
    }
    return false;
}

int64_t chm_flex_integer(chm_flat_vector bytes, const char *key, int64_t low, int64_t high)
{
    const chm_flat_file file = {bytes.file->job, bytes.file->bytes + bytes.at, bytes.count};
    int64_t value = 0;
    if (file.size == 0 || !find_integer(&file, key, &value))
        chm_fail(file.job, "its options have no whole number called %s", key);
    if (value < low || value > high)
        chm_fail(file.job, "its %s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, key,
                 value, low, high);
    return value;
}
