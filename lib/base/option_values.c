#include "lib/base/option_values.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

size_t chm_count_in(const char *text, size_t highest)
{
    const unsigned long long count = strtoull(text, NULL, 10);
    return text[strspn(text, "0123456789")] || count > highest ? 0 : (size_t)count;
}

double chm_number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (*end == '/')
        number /= strtod(end + 1, &end);
    return *end || !isfinite(number) || number <= 0 ? 0 : number;
}

double chm_read_size(const char *text)
{
    static const char *const units[][3] = {
        {"", "B", "bytes"}, {"k", "kB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    char *unit;
    double number = strtod(text, &unit);
    unit += *unit == ' ';
    for (int power = 0; power < (int)(sizeof units / sizeof *units); power++)
        for (size_t i = 0; i < sizeof *units / sizeof **units; i++)
            if (strcasecmp(unit, units[power][i]) == 0)
                return ldexp(number, 10 * power);
    return 0;
}

size_t chm_bytes_in(const char *text)
{
    const double bytes = chm_read_size(text);
    return bytes >= 1 && bytes < (double)SIZE_MAX ? (size_t)bytes : 0;
}

const char *chm_metadata_fault(chm_job *job, chm_texts entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        const size_t length = strcspn(entry, "=");
        if (length == 0 || !entry[length])
            return chm_text(job, "--metadata takes the form KEY=VALUE, not '%s'", entry);
        for (size_t k = 0; k < i; k++)
            if (strncmp(entries.items[k], entry, length + 1) == 0)
                return chm_text(job, "--metadata gives '%.*s' twice; keep one", (int)length, entry);
    }
    return NULL;
}
