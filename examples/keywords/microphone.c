#include "microphone.h"

#include <string.h>

#include "ports/board.h"

enum {
    MOST_SAMPLES = 6 * MICROPHONE_HZ,
    QUIET_SAMPLES = MICROPHONE_HZ / 2,
    HEADER_ROOM = 1024,
    RIFF_BYTES = 12,
    TAG_BYTES = 8
};

static uint8_t tape[2 * MOST_SAMPLES + HEADER_ROOM];
static size_t recorded, played; /* samples */

static uint32_t word_at(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* The contents of a WAV file's first whole chunk with this tag, or NULL. */
static const uint8_t *find_chunk(const uint8_t *file, size_t size, const char *tag, size_t *length)
{
    for (size_t at = RIFF_BYTES; at + TAG_BYTES <= size; at += TAG_BYTES + *length + *length % 2) {
        *length = word_at(file + at + 4);
        if (*length > size - at - TAG_BYTES)
            break;
        if (memcmp(file + at, tag, 4) == 0)
            return file + at + TAG_BYTES;
    }
    return NULL;
}

const char *microphone_add(const char *path)
{
    uint8_t *file = tape + 2 * recorded;
    const size_t room = sizeof tape - 2 * recorded, size = board_read_file(path, file, room);
    size_t length;
    if (size == room)
        return "the files may last 6 s in all";
    if (size < RIFF_BYTES || memcmp(file, "RIFF", 4) != 0)
        return "it cannot be read as a WAV file";
    /* PCM in one channel; the rate; and 2 bytes with 16 bits. */
    const uint8_t *format = find_chunk(file, size, "fmt ", &length);
    if (!format || length < 16 || word_at(format) != 0x10001 ||
        word_at(format + 4) != MICROPHONE_HZ || word_at(format + 12) != 0x100002)
        return "it must be 16-bit mono at 16 kHz";
    const uint8_t *samples = find_chunk(file, size, "data", &length);
    if (!samples)
        return "its samples are missing or cut short";
    memmove(file, samples, length);
    recorded += length / 2;
    return NULL;
}

bool microphone_read(int16_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++, played++)
        samples[i] =
            (int16_t)(played < recorded ? tape[2 * played] | tape[2 * played + 1] << 8 : 0);
    return played <= recorded + QUIET_SAMPLES;
}
