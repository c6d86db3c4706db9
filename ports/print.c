#include <stdarg.h>

#include "ports/board.h"

static void print_number(uint32_t value, uint32_t base, int min_digits)
{
    char text[11];
    char *first = &text[sizeof text - 1];
    *first = 0;
    for (int digits = 0; value || digits < min_digits; digits++, value /= base)
        *--first = "0123456789abcdef"[value % base];
    board_print(first);
}

void board_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%')
            board_print((char[]){*format, 0});
        else if (*++format == 's')
            board_print(va_arg(arguments, const char *));
        else if (*format == 'x')
            print_number(va_arg(arguments, uint32_t), 16, 8);
        else
            print_number(va_arg(arguments, uint32_t), 10, 1);
    }
    va_end(arguments);
}
