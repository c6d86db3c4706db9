#include "lib/io/npy.h"

#include "lib/base/numbers.h"

#include <stdio.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_BYTES = sizeof magic - 1,
    LENGTH_AT = MAGIC_BYTES + 2,
    VERSION_1_TEXT_AT = LENGTH_AT + 2
};

/* Over the header's text, which is a Python dictionary. */
typedef struct cursor {
    chm_job *job;
    const char *at;
    const char *end;
} cursor;

static _Noreturn void damaged(chm_job *job)
{
    chm_fail(job, "its .npy header is damaged or cut short; save it again with numpy.save");
}

static char peek(cursor *text)
{
    while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at))
        text->at++;
    return text->at < text->end ? *text->at : 0;
}

static bool accept(cursor *text, const char *word)
{
    size_t length = strlen(word);
    if (!peek(text) || (size_t)(text->end - text->at) < length ||
        memcmp(text->at, word, length) != 0)
        return false;
    text->at += length;
    return true;
}

static void expect(cursor *text, const char *word)
{
    if (!accept(text, word))
        damaged(text->job);
}

static const char *quoted(cursor *text)
{
    char quote = peek(text);
    if (quote != '\'' && quote != '"')
        damaged(text->job);
    const char *start = text->at + 1;
    const char *stop = memchr(start, quote, (size_t)(text->end - start));
    if (!stop || stop - start > 32)
        damaged(text->job);
    text->at = stop + 1;
    return chm_text(text->job, "%.*s", (int)(stop - start), start);
}

static size_t whole_number(cursor *text)
{
    if (peek(text) < '0' || peek(text) > '9')
        damaged(text->job);
    size_t value = 0;
    while (text->at < text->end && *text->at >= '0' && *text->at <= '9') {
        if (value >= SIZE_MAX / 10)
            damaged(text->job);
        value = value * 10 + (size_t)(*text->at++ - '0');
    }
    return value;
}

static void parse_type(cursor *text, chm_array *array)
{
    const char *name = peek(text) == '[' ? "structured" : quoted(text);
    const char *type = name + (*name && strchr("<>|=", *name));
    array->big_endian = *name == '>' || (*name != '<' && chm_host_is_big_endian());
    if (*type && type[1] >= '1' && type[1] <= '9') {
        cursor digits = {text->job, type + 1, type + strlen(type)};
        size_t size = whole_number(&digits);
        array->element = (chm_element){*type, digits.at == digits.end ? size : 0};
    }
    if (!chm_is_element(array->element))
        chm_fail(text->job,
                 "its elements (%s) are not real numbers; save it after .astype(numpy.float32)",
                 name);
}

static void parse_shape(cursor *text, chm_array *array)
{
    expect(text, "(");
    for (array->rank = 0; !accept(text, ")");) {
        if (array->rank == CHM_MAX_RANK)
            chm_fail(text->job, "it has more than %d axes; reshape it", CHM_MAX_RANK);
        array->shape[array->rank++] = whole_number(text);
        accept(text, "L"); /* Python 2 */
        if (peek(text) != ')')
            expect(text, ",");
    }
}

static chm_array parse_dictionary(cursor *text)
{
    chm_array array = {.rank = -1};
    expect(text, "{");
    while (!accept(text, "}")) {
        const char *key = quoted(text);
        expect(text, ":");
        if (strcmp(key, "descr") == 0)
            parse_type(text, &array);
        else if (strcmp(key, "shape") == 0)
            parse_shape(text, &array);
        else if (strcmp(key, "fortran_order") != 0)
            damaged(text->job);
        else if (accept(text, "True"))
            array.fortran_order = true;
        else
            expect(text, "False");
        if (peek(text) != '}')
            expect(text, ",");
    }
    if (array.rank < 0 || !array.element.kind)
        damaged(text->job);
    return array;
}

static void count_elements(chm_job *job, chm_array *array, size_t data_bytes)
{
    double wanted = (double)array->element.size;
    array->count = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        wanted *= (double)array->shape[axis];
        array->count *= array->shape[axis];
    }
    if (wanted > (double)data_bytes)
        chm_fail(job,
                 "it is cut short: %zu bytes of data where its header says %.0f; save it again",
                 data_bytes, wanted);
    if (wanted < (double)data_bytes)
        chm_fail(job, "%.0f bytes follow its array; save one array to a file, with numpy.save",
                 (double)data_bytes - wanted);
}

bool chm_is_npy(const void *bytes, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(bytes, magic, MAGIC_BYTES) == 0;
}

chm_array chm_parse_npy(chm_job *job, const void *bytes, size_t size)
{
    const uint8_t *file = bytes;
    if (!chm_is_npy(bytes, size))
        chm_fail(job, "it is not an .npy file; save it with numpy.save");
    if (size < LENGTH_AT + 4)
        damaged(job);
    int version = file[MAGIC_BYTES];
    if (version < 1 || version > 3)
        chm_fail(job, "it has .npy version %d, not 1 to 3; save it again with numpy.save", version);
    size_t text_at = version == 1 ? VERSION_1_TEXT_AT : LENGTH_AT + 4;
    size_t length = (size_t)chm_little_endian(file + LENGTH_AT, text_at - LENGTH_AT);
    if (length > size - text_at)
        damaged(job);
    const char *text = (const char *)file + text_at;
    chm_array array = parse_dictionary(&(cursor){job, text, text + length});
    array.data = file + text_at + length;
    count_elements(job, &array, size - text_at - length);
    return array;
}

void chm_npy_header(chm_element element, int rank, const size_t *shape,
                    char header[CHM_NPY_HEADER_BYTES])
{
    memcpy(header, magic, MAGIC_BYTES);
    const uint8_t version_and_length[] = {1, 0, CHM_NPY_HEADER_BYTES - VERSION_1_TEXT_AT, 0};
    memcpy(header + MAGIC_BYTES, version_and_length, sizeof version_and_length);
    char *at = header + VERSION_1_TEXT_AT;
    char *last = header + CHM_NPY_HEADER_BYTES - 1;
    at +=
        snprintf(at, (size_t)(last - at), "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                 element.size == 1 ? '|' : '<', element.kind, element.size);
    for (int axis = 0; axis < rank; axis++)
        at += snprintf(at, (size_t)(last - at), "%zu,", shape[axis]);
    at += snprintf(at, (size_t)(last - at), ")}");
    memset(at, ' ', (size_t)(last - at));
    *last = '\n';
}
