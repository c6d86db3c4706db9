#include "hardware.h"

enum {
    CLOCK_MHZ = 25,
    SYSTICK_ON_WITH_INTERRUPT = 7,
    WATCHDOG_ON = 1
};

/* The linker script gives these their addresses. */
extern volatile struct {
    uint32_t control, reload, value;
} board_systick;

extern volatile struct {
    uint32_t reload, value, control, clear;
} board_watchdog;

void ticks_start(uint32_t microseconds)
{
    board_systick.reload = microseconds * CLOCK_MHZ - 1;
    board_systick.value = 0;
    board_systick.control = SYSTICK_ON_WITH_INTERRUPT;
}

void watchdog_start(uint32_t microseconds)
{
    board_watchdog.reload = microseconds * CLOCK_MHZ;
    board_watchdog.control = WATCHDOG_ON;
}

void watchdog_feed(void)
{
    board_watchdog.clear = 1;
}
