#include "lib/base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The length of the well-formed UTF-8 sequence of several bytes at `text`, or 0. */
static size_t sequence_length(const uint8_t *text)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0xC0 || text[0] >= 0xF8)
        return 0;
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t code = text[0] & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (text[i] >> 6 != 2)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < lowest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

static void put_quoted(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        size_t length = *at < 0x80 ? 1 : sequence_length(at);
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if (*at < ' ' || *at == 0x7F)
            fprintf(stream, "\\u%04x", *at);
        else
            fwrite(at, 1, length, stream);
        at += length ? length : 1;
    }
    fputc('"', stream);
}

static void start_member(chm_json *json, const char *key)
{
    if (json->has_members)
        fputs(json->one_line_from || json->line_ended ? ", " : ",", json->stream);
    if (json->depth > 0 && !json->one_line_from && !json->line_ended)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    json->line_ended = false;
    json->has_members = true;
    if (key) {
        put_quoted(json->stream, key);
        fputs(": ", json->stream);
    }
}

void chm_json_open(chm_json *json, const char *key, char bracket)
{
    start_member(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->has_members = false;
}

void chm_json_open_line(chm_json *json, const char *key, char bracket)
{
    chm_json_open(json, key, bracket);
    if (!json->one_line_from)
        json->one_line_from = json->depth;
}

void chm_json_close(chm_json *json, char bracket)
{
    if (json->has_members && !json->one_line_from && !json->line_ended)
        fprintf(json->stream, "\n%*s", 2 * (json->depth - 1), "");
    json->line_ended = false;
    if (json->one_line_from == json->depth)
        json->one_line_from = 0;
    fputc(bracket, json->stream);
    json->has_members = true;
    if (--json->depth == 0)
        fputc('\n', json->stream);
}

void chm_json_end_line(chm_json *json)
{
    fputc('\n', json->stream);
    json->line_ended = true;
}

void chm_json_text(chm_json *json, const char *key, const char *text)
{
    start_member(json, key);
    if (text)
        put_quoted(json->stream, text);
    else
        fputs("null", json->stream);
}

static void put_number(chm_json *json, const char *key, double value, int digits)
{
    start_member(json, key);
    if (isfinite(value))
        fprintf(json->stream, "%.*g", digits, value);
    else
        fputs("null", json->stream);
}

void chm_json_number(chm_json *json, const char *key, double value)
{
    put_number(json, key, value, 10);
}

void chm_json_exact(chm_json *json, const char *key, double value)
{
    int digits = 15;
    for (; digits < 17; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    put_number(json, key, value, digits);
}

void chm_json_count(chm_json *json, const char *key, uint64_t count)
{
    start_member(json, key);
    fprintf(json->stream, "%" PRIu64, count);
}

void chm_json_truth(chm_json *json, const char *key, bool truth)
{
    start_member(json, key);
    fputs(truth ? "true" : "false", json->stream);
}
