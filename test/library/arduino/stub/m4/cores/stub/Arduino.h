/* As much of Arduino's API as the emitted example uses. */
#ifndef ARDUINO_H
#define ARDUINO_H

extern "C" {
#include "ports/board.h"
}

struct Console {
    void begin(long) const
    {
    }
    void print(const char *text) const
    {
        board_print(text);
    }
    void println(const char *text) const
    {
        board_printf("%s\n", text);
    }
    void println(long number) const
    {
        board_printf("%u\n", (uint32_t)number);
    }
};

static const Console Serial = {};

inline void delay(unsigned long)
{
}

void setup();
void loop();

#endif
