#include "lib/cli/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/redirect.h"

enum {
    GAP = 2,
    MAX_NAME_BYTES = 56,
    MAX_WIDTH = 80 /* a longer cell pushes its own row aside, and not the whole table */
};

static bool continues_character(char utf8)
{
    return ((uint8_t)utf8 & 0xC0) == 0x80;
}

static int width_of(const char *text, size_t length)
{
    int width = 0;
    for (size_t i = 0; i < length; i++)
        width += !continues_character(text[i]);
    return width;
}

static void print_row(const char *row, const char *alignment, const int *widths)
{
    int owed = 0; /* spaces, printed only if something follows */
    for (size_t column = 0; alignment[column] && *row; column++) {
        size_t length = strcspn(row, "\t");
        int spare = widths[column] - width_of(row, length);
        spare = spare < 0 ? 0 : spare;
        bool right = alignment[column] == 'r';
        owed += right ? spare : 0;
        if (length > 0) {
            fprintf(chm_results(), "%*s%.*s", owed, "", (int)length, row);
            owed = 0;
        }
        owed += GAP + (right ? 0 : spare);
        row += length + (row[length] == '\t');
    }
    fputc('\n', chm_results());
}

void chm_print_columns(chm_job *job, const char *alignment, const chm_texts *rows)
{
    int *widths = chm_alloc(job, strlen(alignment), sizeof *widths);
    for (size_t i = 0; i < rows->count; i++) {
        const char *row = rows->items[i];
        for (size_t column = 0; alignment[column]; column++) {
            size_t length = strcspn(row, "\t");
            int width = width_of(row, length);
            width = width < MAX_WIDTH ? width : MAX_WIDTH;
            widths[column] = width > widths[column] ? width : widths[column];
            row += length + (row[length] == '\t');
        }
    }
    for (size_t i = 0; i < rows->count; i++)
        print_row(rows->items[i], alignment, widths);
}

const char *chm_bar(chm_job *job, double share, size_t width)
{
    return memset(chm_alloc(job, width + 1, 1), '#', (size_t)ceil(fmin(share, 1) * (double)width));
}

const char *chm_grouped(chm_job *job, uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *text = chm_alloc(job, 2, sizeof digits), *next = text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return text;
}

const char *chm_counted(chm_job *job, uint64_t count, const char *noun)
{
    return chm_text(job, "%s %s%s", chm_grouped(job, count), noun, count == 1 ? "" : "s");
}

const char *chm_bytes_text(chm_job *job, uint64_t bytes)
{
    const char *exact = chm_text(job, "%" PRIu64 " bytes", bytes);
    if (bytes < 1 << 10)
        return exact;
    if (bytes < 1 << 20)
        return chm_text(job, "%s (%.1f KiB)", exact, (double)bytes / (1 << 10));
    return chm_text(job, "%s (%.2f MiB)", exact, (double)bytes / (1 << 20));
}

const char *chm_shortened(chm_job *job, const char *name)
{
    size_t length = strlen(name);
    if (length <= MAX_NAME_BYTES)
        return name;
    size_t head = MAX_NAME_BYTES / 2 - 1, tail = length - (MAX_NAME_BYTES / 2 - 2);
    while (head > 0 && continues_character(name[head]))
        head--;
    while (continues_character(name[tail]))
        tail++;
    return chm_text(job, "%.*s...%s", (int)head, name, name + tail);
}

const char *chm_type_name(chimera_type type)
{
    static const char *const names[] = {
        [0] = "none",
        [CHIMERA_INT8] = "int8",
        [CHIMERA_UINT8] = "uint8",
        [CHIMERA_INT16] = "int16",
        [CHIMERA_INT32] = "int32",
        [CHIMERA_FX32] = "fx32",
    };
    return names[type <= CHIMERA_FX32 ? type : 0];
}

const char *chm_format_text(chm_job *job, chm_format format)
{
    if (format.type == CHIMERA_FX32)
        return chm_text(job, "FixedPoint32<%d>", chm_fraction_bits(format));
    if (format.type == CHIMERA_INT32)
        return "int32";
    const char *zero = format.zero ? chm_text(job, ", zero %d", (int)format.zero) : "";
    return chm_text(job, "%s, scale %.4g%s", chm_type_name(format.type), format.scale, zero);
}
