/* The timer and the watchdog of Arm's MPS2 board. On yours, these are the vendor's calls. */
#ifndef HARDWARE_H
#define HARDWARE_H

#include <stdint.h>

/* Calls board_tick, as an interrupt, at this interval. */
void ticks_start(uint32_t microseconds);

/* The program faults if it is ever left unfed for this long. */
void watchdog_start(uint32_t microseconds);
void watchdog_feed(void);

#endif
