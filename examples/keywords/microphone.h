/* A stand-in for a microphone, which plays WAV files of the host. On your board, this is the
 * vendor's PDM or I2S driver. */
#ifndef MICROPHONE_H
#define MICROPHONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MICROPHONE_HZ = 16000
};

/* Adds a file to what it will hear. NULL, or what is wrong with the file. */
const char *microphone_add(const char *path);

/* The next samples. False once the files, and a moment of silence after them, are over. */
bool microphone_read(int16_t *samples, size_t count);

#endif
