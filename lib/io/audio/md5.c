#include "lib/io/audio/md5.h"

#include <math.h>
#include <string.h>

void chm_md5_start(chm_md5 *md5)
{
    *md5 = (chm_md5){.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
    for (int i = 0; i < 64; i++)
        md5->sines[i] = (uint32_t)ldexp(fabs(sin(i + 1)), 32);
}

static uint32_t mix(unsigned round, uint32_t b, uint32_t c, uint32_t d)
{
    switch (round) {
    case 0:
        return (b & c) | (~b & d);
    case 1:
        return (b & d) | (c & ~d);
    case 2:
        return b ^ c ^ d;
    default:
        return c ^ (b | ~d);
    }
}

static void absorb(chm_md5 *md5)
{
    static const struct {
        unsigned first_word;
        unsigned stride;
        unsigned rotations[4];
    } rounds[] = {
        {0, 1, {7, 12, 17, 22}},
        {1, 5, {5, 9, 14, 20}},
        {5, 3, {4, 11, 16, 23}},
        {0, 7, {6, 10, 15, 21}},
    };
    uint32_t a = md5->state[0], b = md5->state[1], c = md5->state[2], d = md5->state[3];
    for (unsigned round = 0; round < 4; round++) {
        for (unsigned i = 0; i < 16; i++) {
            unsigned index = (rounds[round].first_word + rounds[round].stride * i) % 16;
            const uint8_t *at = md5->pending + 4 * index;
            uint32_t word = at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
            uint32_t sum = a + mix(round, b, c, d) + md5->sines[16 * round + i] + word;
            unsigned rotation = rounds[round].rotations[i % 4];
            a = d;
            d = c;
            c = b;
            b += sum << rotation | sum >> (32 - rotation);
        }
    }
    md5->state[0] += a;
    md5->state[1] += b;
    md5->state[2] += c;
    md5->state[3] += d;
}

void chm_md5_add(chm_md5 *md5, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        size_t used = md5->length % CHM_MD5_BLOCK;
        size_t taken = size < CHM_MD5_BLOCK - used ? size : CHM_MD5_BLOCK - used;
        memcpy(md5->pending + used, bytes, taken);
        md5->length += taken;
        bytes += taken;
        size -= taken;
        if (used + taken == CHM_MD5_BLOCK)
            absorb(md5);
    }
}

void chm_md5_digest(const chm_md5 *md5, uint8_t digest[CHM_MD5_BYTES])
{
    static const uint8_t padding[CHM_MD5_BLOCK] = {0x80};
    uint8_t bits[8];
    for (size_t i = 0; i < sizeof bits; i++)
        bits[i] = (uint8_t)(md5->length * 8 >> 8 * i);
    chm_md5 closed = *md5;
    chm_md5_add(&closed, padding, CHM_MD5_BLOCK - (md5->length + sizeof bits) % CHM_MD5_BLOCK);
    chm_md5_add(&closed, bits, sizeof bits);
    for (size_t i = 0; i < CHM_MD5_BYTES; i++)
        digest[i] = (uint8_t)(closed.state[i / 4] >> 8 * (i % 4));
}
