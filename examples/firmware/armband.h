/* Stands in for an sEMG armband, whose wearer holds each gesture in turn for five seconds. */
#ifndef ARMBAND_H
#define ARMBAND_H

#include <stdint.h>

enum {
    ARMBAND_ELECTRODES = 8,
    ARMBAND_HZ = 200,
    ARMBAND_GESTURES = 6
};

/* The next sample of each electrode, in sensor counts. */
void armband_read(int8_t frame[ARMBAND_ELECTRODES]);

#endif
