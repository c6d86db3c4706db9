/* A hosted system as a board. It gives the output bits that the others must match. */
#include "ports/board.h"

#include <stdio.h>
#include <stdlib.h>
#ifdef __linux__
#include <unistd.h>
#endif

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

/* Only under ports/emulate.sh, where counter.c answers. */
uint64_t board_instructions(void)
{
#ifdef __linux__
    static int counter = -1;
    if (counter < 0) {
        const char *descriptor = getenv("BOARD_COUNTER");
        counter = descriptor ? (int)strtol(descriptor, NULL, 10) : 0;
    }
    uint64_t count;
    if (counter > 0 && read(counter, &count, sizeof count) == sizeof count)
        return count;
#endif
    return 0;
}

void board_paint_stack(void)
{
}

size_t board_stack_used(void)
{
    return 0;
}
