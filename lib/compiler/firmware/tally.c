#include "lib/compiler/firmware/terms.h"

#include <stdarg.h>
#include <stdio.h>

void chm_in_loop(chm_tally *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->loop, sizeof t->loop, format, arguments);
    va_end(arguments);
}

void chm_count_term(const chm_tally *t, const char *unit, double count)
{
    char term[2 * sizeof t->loop];
    snprintf(term, sizeof term, "%s: %s", t->loop, unit);
    if (count > 0)
        t->sink(t->context, term, count * t->runs);
}
