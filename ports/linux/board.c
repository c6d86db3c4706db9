/* A hosted system as a board. It gives the output bits that the others must match. */
#include "ports/board.h"

#include <stdio.h>

void board_print(const char *text)
{
    fputs(text, stdout);
}

size_t board_read_file(const char *path, void *data, size_t capacity)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    size_t size = fread(data, 1, capacity, file);
    fclose(file);
    return size;
}

uint64_t board_instructions(void)
{
    return 0;
}

void board_paint_stack(void)
{
}

size_t board_stack_used(void)
{
    return 0;
}
