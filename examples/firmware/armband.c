/* The signal is noise with each gesture's typical strengths, like graphs/waveformer/examples. */
#include "armband.h"

static const uint8_t strengths[ARMBAND_GESTURES][ARMBAND_ELECTRODES] = {
    {1, 2, 2, 3, 2, 1, 1, 1},    {13, 8, 15, 10, 8, 16, 10, 13}, {7, 11, 6, 6, 13, 15, 18, 14},
    {25, 52, 32, 9, 5, 4, 4, 8}, {30, 29, 7, 4, 4, 5, 17, 16},   {7, 23, 21, 9, 12, 9, 3, 4},
};

/* Nearly normal, with a deviation of 256. */
static int32_t noise(void)
{
    static uint32_t state;
    int32_t sum = -6 * 255;
    for (int i = 0; i < 12; i++) {
        state = state * 1664525U + 1013904223U;
        sum += (int32_t)(state >> 24);
    }
    return sum;
}

void armband_read(int8_t frame[ARMBAND_ELECTRODES])
{
    static uint32_t frames;
    static int32_t previous[ARMBAND_ELECTRODES];
    const uint8_t *strength = strengths[frames++ / (5 * ARMBAND_HZ) % ARMBAND_GESTURES];
    for (int i = 0; i < ARMBAND_ELECTRODES; i++) {
        /* The real signal leans towards high frequencies, and rests one count below zero. */
        int32_t white = noise() * strength[i];
        int32_t counts = ((white - previous[i] * 3 / 10 + 128) >> 8) - 1;
        previous[i] = white;
        frame[i] = (int8_t)(counts < INT8_MIN ? INT8_MIN : counts > INT8_MAX ? INT8_MAX : counts);
    }
}
