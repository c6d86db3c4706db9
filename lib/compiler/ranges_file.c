#include "lib/compiler/ranges_file.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/json.h"
#include "lib/base/names.h"
#include "lib/base/unicode.h"

typedef struct parser {
    chm_job *job;
    const uint8_t *at;
    const uint8_t *end;
    size_t line;
} parser;

static _Noreturn void expected(const parser *text, const char *what)
{
    chm_fail(text->job,
             "line %zu: expected %s%s; a .tranges file is JSON like {\"tensor\": [min, max]}",
             text->line, what, text->at == text->end ? ", but the file ends" : "");
}

/* The next character that is not white space, or -1. */
static int peek(parser *text)
{
    for (; text->at < text->end && isspace(*text->at); text->at++)
        text->line += *text->at == '\n';
    return text->at < text->end ? *text->at : -1;
}

static bool accept(parser *text, char wanted)
{
    bool found = peek(text) == wanted;
    text->at += found;
    return found;
}

static void expect(parser *text, char wanted)
{
    if (!accept(text, wanted))
        expected(text, chm_text(text->job, "'%c'", wanted));
}

/* The four digits after a \u. */
static uint32_t hexadecimal(parser *text)
{
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (text->at == text->end || !isxdigit(*text->at))
            expected(text, "four hexadecimal digits");
        digits[i] = (char)*text->at++;
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* What follows a backslash, inside a string that is known to end. */
static uint32_t escaped(parser *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, *text->at, sizeof letters - 1);
    if (!letter && *text->at != 'u')
        expected(text, "a JSON escape after the backslash");
    text->at++;
    if (letter)
        return (uint8_t)meanings[letter - letters];
    uint32_t code = hexadecimal(text);
    if (code >= 0xD800 && code < 0xDC00 && text->at[0] == '\\' && text->at[1] == 'u') {
        text->at += 2;
        code = chm_join_surrogates(code, hexadecimal(text));
    }
    if (code == 0)
        expected(text, "a character after \\u");
    return code;
}

static const char *parse_name(parser *text)
{
    if (!accept(text, '"'))
        expected(text, "a tensor's name in double quotes");
    size_t left = (size_t)(text->end - text->at), length = 0;
    while (length < left && text->at[length] != '"' && text->at[length] >= ' ')
        length += text->at[length] == '\\' ? 2 : 1;
    if (length >= left || text->at[length] != '"')
        expected(text, "the closing quote of a name");
    uint8_t *name = chm_alloc(text->job, length + 1, 1);
    for (uint8_t *next = name; *text->at != '"';) {
        uint8_t byte = *text->at++;
        if (byte == '\\')
            next += chm_put_utf8(escaped(text), next);
        else
            *next++ = byte;
    }
    text->at++;
    return (const char *)name;
}

static double parse_number(parser *text)
{
    char word[400];
    size_t length = 0;
    peek(text);
    while (text->at < text->end && length + 1 < sizeof word &&
           (isalnum(*text->at) || *text->at == '+' || *text->at == '-' || *text->at == '.'))
        word[length++] = (char)*text->at++;
    word[length] = 0;
    char *end;
    double value = strtod(word, &end);
    if (length == 0 || *end || !isfinite(value))
        expected(text, "a finite number");
    return value;
}

/* From after its opening bracket. */
static chm_range parse_pair(parser *text, const char *name)
{
    chm_range range = {.low = parse_number(text)};
    expect(text, ',');
    range.high = parse_number(text);
    expect(text, ']');
    if (range.low > range.high)
        chm_fail(text->job, "line %zu: the min of '%s', %g, is above its max, %g; swap them",
                 text->line, name, range.low, range.high);
    return range;
}

static chm_range parse_range(parser *text, const char *name)
{
    expect(text, '[');
    if (peek(text) != '[')
        return parse_pair(text, name);
    chm_range all = {INFINITY, -INFINITY};
    do {
        expect(text, '[');
        all = chm_hull(all, parse_pair(text, name));
    } while (accept(text, ','));
    expect(text, ']');
    return all;
}

chm_ranges chm_parse_ranges(chm_job *job, const void *bytes, size_t size)
{
    if (size == 0)
        chm_fail(job, "it is empty; write one with `chimera compile --save-ranges`");
    chm_bytes decoded = chm_decode_text(job, bytes, size);
    parser text = {job, decoded.data, decoded.data + decoded.size, 1};
    chm_ranges ranges = {0};
    chm_names seen = {0};
    expect(&text, '{');
    while (!accept(&text, '}')) {
        const char *name = parse_name(&text);
        if (chm_names_get(&seen, name))
            chm_fail(job, "line %zu: '%s' is listed twice; keep one", text.line, name);
        chm_names_put(job, &seen, name, &seen);
        expect(&text, ':');
        chm_range range = parse_range(&text, name);
        ranges.items = chm_grow(job, ranges.items, ranges.count, sizeof *ranges.items);
        ranges.items[ranges.count++] = (chm_named_range){name, range};
        if (peek(&text) != '}' && !accept(&text, ','))
            expected(&text, "',' or '}'");
    }
    if (peek(&text) != -1)
        expected(&text, "nothing after the closing brace");
    return ranges;
}

static void parse_into(chm_job *job, chm_bytes file, void *ranges)
{
    *(chm_ranges *)ranges = chm_parse_ranges(job, file.data, file.size);
}

chm_ranges chm_read_ranges(chm_job *job, const char *path)
{
    chm_ranges ranges;
    chm_parse_file(job, path, CHM_MAX_MODEL_BYTES, parse_into, &ranges);
    return ranges;
}

void chm_write_ranges(FILE *stream, const chm_ranges *ranges)
{
    chm_json json = {.stream = stream};
    chm_json_open(&json, NULL, '{');
    for (size_t i = 0; i < ranges->count; i++) {
        const chm_named_range *entry = &ranges->items[i];
        chm_json_open_line(&json, entry->name, '[');
        chm_json_exact(&json, NULL, fmin(fmax(entry->range.low, -DBL_MAX), DBL_MAX));
        chm_json_exact(&json, NULL, fmax(fmin(entry->range.high, DBL_MAX), -DBL_MAX));
        chm_json_close(&json, ']');
    }
    chm_json_close(&json, '}');
}
