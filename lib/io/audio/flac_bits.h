/* The bit stream of a FLAC file, most significant bit first. Reading past its end fails. */
#ifndef CHM_FLAC_BITS_H
#define CHM_FLAC_BITS_H

#include "lib/base/job.h"

#include <stdint.h>

typedef struct chm_flac_bits {
    chm_job *job;
    const uint8_t *bytes;
    size_t size;
    size_t at;     /* the next byte to fetch */
    uint64_t held; /* its low `count` bits are fetched but unread */
    unsigned count;
} chm_flac_bits;

_Noreturn void chm_flac_cut(const chm_flac_bits *bits);
_Noreturn void chm_flac_damaged(const chm_flac_bits *bits, const char *cause);

/* Up to 56 bits. */
static inline uint64_t chm_flac_unsigned(chm_flac_bits *bits, unsigned width)
{
    for (; bits->count < width; bits->count += 8) {
        if (bits->at == bits->size)
            chm_flac_cut(bits);
        bits->held = bits->held << 8 | bits->bytes[bits->at++];
    }
    bits->count -= width;
    return bits->held >> bits->count & ((UINT64_C(1) << width) - 1);
}

/* The low `width` bits of `value`, as two's complement. */
static inline int64_t chm_flac_wrap(uint64_t value, unsigned width)
{
    uint64_t span = UINT64_C(1) << width;
    return (int64_t)((value + span / 2) & (span - 1)) - (int64_t)(span / 2);
}

static inline int64_t chm_flac_signed(chm_flac_bits *bits, unsigned width)
{
    return chm_flac_wrap(chm_flac_unsigned(bits, width), width);
}

/* The number of zeros before the next one. */
static inline uint64_t chm_flac_unary(chm_flac_bits *bits)
{
    uint64_t zeros = 0;
    while (!chm_flac_unsigned(bits, 1))
        zeros++;
    return zeros;
}

/* Decodes one channel of a frame: `count` samples of `depth` bits, at most 33. */
void chm_flac_subframe(chm_flac_bits *bits, unsigned depth, int64_t *samples, size_t count);

#endif
