/* Start-up, console and files for a bare-metal board, through semihosting. */
#include "ports/bare_metal.h"

#include <string.h>

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITE0 = 0x04,
    SYS_READ = 0x06,
    SYS_GET_CMDLINE = 0x15,
    SYS_EXIT_EXTENDED = 0x20,
    READ_BINARY = 1,
    APPLICATION_EXIT = 0x20026,
    FAULT_STATUS = 99,
    MAX_ARGUMENTS = 15,
    STACK_PAINT = 0x5AC3E187
};

int main(int argc, char **argv);

void board_print(const char *text)
{
    board_semihost(SYS_WRITE0, text);
}

size_t board_read_file(const char *path, void *data, size_t capacity)
{
    uintptr_t file =
        board_semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)path, READ_BINARY, strlen(path)});
    if (file == UINTPTR_MAX)
        return 0;
    uintptr_t unread = board_semihost(SYS_READ, (uintptr_t[]){file, (uintptr_t)data, capacity});
    board_semihost(SYS_CLOSE, &file);
    return unread < capacity ? capacity - unread : 0;
}

void board_paint_stack(void)
{
    /* Stops short of this function's own frame. */
    uintptr_t end = (uintptr_t)__builtin_frame_address(0) - 32;
    for (volatile uint32_t *word = board_stack_limit; (uintptr_t)word < end; word++)
        *word = STACK_PAINT;
}

size_t board_stack_used(void)
{
    const volatile uint32_t *word = board_stack_limit;
    while (*word == STACK_PAINT)
        word++;
    return (uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)word;
}

static _Noreturn void leave(int status)
{
    for (;;)
        board_semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){APPLICATION_EXIT, (uintptr_t)status});
}

void board_fault(void)
{
    board_print("the processor faulted\n");
    leave(FAULT_STATUS);
}

static int split_at_spaces(char *line, char **words)
{
    int count = 0;
    for (char *at = line; *at; at++) {
        if (*at == ' ')
            *at = 0;
        else if ((at == line || !at[-1]) && count < MAX_ARGUMENTS)
            words[count++] = at;
    }
    return count;
}

void board_start(void)
{
    memcpy(board_data_start, board_data_image,
           (uintptr_t)board_data_end - (uintptr_t)board_data_start);
    memset(board_bss_start, 0, (uintptr_t)board_bss_end - (uintptr_t)board_bss_start);

    char line[512] = "", *arguments[MAX_ARGUMENTS + 1] = {0};
    board_semihost(SYS_GET_CMDLINE, (uintptr_t[]){(uintptr_t)line, sizeof line});
    leave(main(split_at_spaces(line, arguments), arguments));
}
