/* FLAC metadata and frames (RFC 9639). */
#include "lib/io/audio/decoder.h"
#include "lib/io/audio/flac_bits.h"
#include "lib/io/audio/md5.h"

#include <math.h>
#include <string.h>

enum {
    SIGNATURE_BYTES = 4,
    STREAMINFO_BYTES = 34,
    SYNC_CODE = 0x7ffc,
};

/* Lower values stand for that many independent channels, less one. */
enum {
    LEFT_SIDE = 8,
    SIDE_RIGHT = 9,
    MID_SIDE = 10,
};

typedef struct frame {
    uint64_t number; /* of the frame or of its first sample */
    size_t length;
    unsigned layout;
} frame;

typedef struct flac {
    chm_decoder decoder;
    chm_flac_bits bits;
    unsigned depth;
    frame previous;
    size_t capacity; /* samples of each channel that the buffers hold */
    int64_t *planes; /* channel after channel */
    uint8_t *packed; /* as the MD5 sees them */
    chm_md5 md5;
    uint8_t stated_md5[CHM_MD5_BYTES];
} flac;

/* Checks the CRC that follows the bytes from `start`. */
static void check_crc(chm_flac_bits *bits, size_t start, unsigned width, unsigned polynomial)
{
    unsigned crc = 0;
    for (size_t at = start; at < bits->at; at++) {
        crc ^= (unsigned)bits->bytes[at] << (width - 8);
        for (int i = 0; i < 8; i++)
            crc = crc << 1 ^ (crc >> (width - 1)) * polynomial;
    }
    if (crc != chm_flac_unsigned(bits, width))
        chm_flac_damaged(bits, "a frame fails its CRC");
}

/* Coded like a character of UTF-8, in up to seven bytes. */
static uint64_t read_number(chm_flac_bits *bits)
{
    unsigned ones = 0;
    while (ones < 8 && chm_flac_unsigned(bits, 1))
        ones++;
    if (ones == 1 || ones == 8)
        chm_flac_damaged(bits, "a frame has an invalid number");
    uint64_t number = chm_flac_unsigned(bits, 7 - ones);
    for (unsigned i = 1; i < ones; i++)
        number = number << 6 | (chm_flac_unsigned(bits, 8) & 0x3f);
    return number;
}

static size_t read_length(chm_flac_bits *bits, unsigned code)
{
    if (code == 0)
        chm_flac_damaged(bits, "a frame has a reserved block size");
    if (code == 6 || code == 7)
        return (size_t)chm_flac_unsigned(bits, code == 6 ? 8 : 16) + 1;
    if (code == 1)
        return 192;
    return (size_t)(code < 6 ? 144 : 1) << code;
}

/* 0 for the forbidden code. */
static uint64_t read_rate(flac *file, unsigned code)
{
    static const uint32_t rates[16] = {0,     88200, 176400, 192000, 8000,  16000,
                                       22050, 24000, 32000,  44100,  48000, 96000};
    switch (code) {
    case 0:
        return file->decoder.format.rate;
    case 12:
        return chm_flac_unsigned(&file->bits, 8) * 1000;
    case 13:
        return chm_flac_unsigned(&file->bits, 16);
    case 14:
        return chm_flac_unsigned(&file->bits, 16) * 10;
    default:
        return rates[code];
    }
}

static frame read_frame_header(flac *file)
{
    static const unsigned depths[8] = {0, 8, 12, 0, 16, 20, 24, 32};
    chm_flac_bits *bits = &file->bits;
    size_t start = bits->at;
    if (chm_flac_unsigned(bits, 16) >> 1 != SYNC_CODE)
        chm_flac_damaged(bits, "a frame does not start where the last one ends");
    unsigned length_code = (unsigned)chm_flac_unsigned(bits, 4);
    unsigned rate_code = (unsigned)chm_flac_unsigned(bits, 4);
    frame next = {.layout = (unsigned)chm_flac_unsigned(bits, 4)};
    unsigned depth_code = (unsigned)chm_flac_unsigned(bits, 3);
    bool reserved = chm_flac_unsigned(bits, 1);
    next.number = read_number(bits);
    next.length = read_length(bits, length_code);
    uint64_t rate = read_rate(file, rate_code);
    check_crc(bits, start, 8, 0x107);

    if (reserved || next.layout > MID_SIDE)
        chm_flac_damaged(bits, "a frame header has a reserved value");
    uint64_t step = next.number - file->previous.number;
    if (file->decoder.frames > 0 && step != 1 && step != file->previous.length)
        chm_flac_damaged(bits, "a frame is missing");
    unsigned channels = next.layout < LEFT_SIDE ? next.layout + 1 : 2;
    if (channels != file->decoder.format.channels || rate != file->decoder.format.rate ||
        (depth_code != 0 && depths[depth_code] != file->depth))
        chm_fail(bits->job,
                 "the FLAC file changes its rate, depth or channels; " CHM_CONVERT_AUDIO);
    return next;
}

static void make_room(flac *file, size_t length)
{
    if (length <= file->capacity)
        return;
    chm_release(file->planes);
    chm_release(file->packed);
    chm_release(file->decoder.samples);
    file->capacity = length > 2 * file->capacity ? length : 2 * file->capacity;
    size_t count = file->capacity * file->decoder.format.channels;
    file->planes = chm_alloc(file->decoder.job, count, sizeof *file->planes);
    file->packed = chm_alloc(file->decoder.job, count, sizeof(int32_t));
    file->decoder.samples = chm_alloc(file->decoder.job, count, sizeof(double));
}

static void restore_stereo(unsigned layout, int64_t *first, int64_t *second, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (layout == LEFT_SIDE) {
            second[i] = first[i] - second[i];
        } else if (layout == SIDE_RIGHT) {
            first[i] += second[i];
        } else {
            int64_t side = second[i];
            int64_t sum = 2 * first[i] + (side % 2 != 0);
            first[i] = (sum + side) / 2;
            second[i] = (sum - side) / 2;
        }
    }
}

static frame read_frame(flac *file)
{
    chm_flac_bits *bits = &file->bits;
    size_t start = bits->at;
    frame next = read_frame_header(file);
    make_room(file, next.length);
    for (unsigned channel = 0; channel < file->decoder.format.channels; channel++) {
        bool is_side = next.layout >= LEFT_SIDE && channel == (next.layout == SIDE_RIGHT ? 0 : 1);
        chm_flac_subframe(bits, file->depth + is_side, file->planes + channel * next.length,
                          next.length);
    }
    bits->count = 0;
    check_crc(bits, start, 16, 0x18005);
    if (next.layout >= LEFT_SIDE)
        restore_stereo(next.layout, file->planes, file->planes + next.length, next.length);
    return next;
}

static void deliver(flac *file, size_t length)
{
    double scale = ldexp(2, -(int)file->depth);
    double *sample = file->decoder.samples;
    size_t packed = 0;
    for (size_t i = 0; i < length; i++) {
        for (size_t channel = 0; channel < file->decoder.format.channels; channel++) {
            int64_t value =
                chm_flac_wrap((uint64_t)file->planes[channel * length + i], file->depth);
            *sample++ = (double)value * scale;
            for (unsigned shift = 0; shift < file->depth; shift += 8)
                file->packed[packed++] = (uint8_t)((uint64_t)value >> shift);
        }
    }
    chm_md5_add(&file->md5, file->packed, packed);
}

/* Tags or padding may follow the last frame. */
static bool at_end(const flac *file)
{
    const uint8_t *next = file->bits.bytes + file->bits.at;
    size_t left = file->bits.size - file->bits.at;
    if (left == 0 || (left >= 3 && memcmp(next, "TAG", 3) == 0))
        return true;
    bool is_frame = left >= 2 && (next[0] << 7 | next[1] >> 1) == SYNC_CODE;
    uint64_t stated = file->decoder.stated_frames;
    return !is_frame && stated > 0 && file->decoder.frames >= stated;
}

static void check_whole(const flac *file)
{
    static const uint8_t unknown[CHM_MD5_BYTES] = {0};
    if (file->decoder.frames < file->decoder.stated_frames)
        chm_flac_cut(&file->bits);
    uint8_t digest[CHM_MD5_BYTES];
    chm_md5_digest(&file->md5, digest);
    if (memcmp(file->stated_md5, unknown, sizeof unknown) != 0 &&
        memcmp(file->stated_md5, digest, sizeof digest) != 0)
        chm_flac_damaged(&file->bits, "the samples do not match their MD5");
}

static size_t decode(chm_decoder *decoder)
{
    flac *file = (flac *)decoder;
    if (at_end(file)) {
        check_whole(file);
        return 0;
    }
    file->previous = read_frame(file);
    deliver(file, file->previous.length);
    return file->previous.length;
}

static void read_streaminfo(flac *file, chm_flac_bits bits)
{
    bits.at += 10; /* bounds on block and frame sizes, which nothing here relies on */
    file->decoder.format.rate = (uint32_t)chm_flac_unsigned(&bits, 20);
    file->decoder.format.channels = (uint32_t)chm_flac_unsigned(&bits, 3) + 1;
    file->depth = (unsigned)chm_flac_unsigned(&bits, 5) + 1;
    file->decoder.stated_frames = chm_flac_unsigned(&bits, 36);
    memcpy(file->stated_md5, bits.bytes + bits.at, CHM_MD5_BYTES);
}

chm_decoder *chm_flac_open(chm_job *job, const uint8_t *bytes, size_t size)
{
    flac *file = chm_alloc(job, 1, sizeof *file);
    file->decoder = (chm_decoder){.job = job, .decode = decode};
    file->bits = (chm_flac_bits){.job = job, .bytes = bytes, .size = size, .at = SIGNATURE_BYTES};
    chm_flac_bits *bits = &file->bits;
    for (bool last = false; !last;) {
        last = chm_flac_unsigned(bits, 1);
        uint64_t type = chm_flac_unsigned(bits, 7);
        size_t length = (size_t)chm_flac_unsigned(bits, 24);
        if (length > size - bits->at)
            chm_flac_cut(bits);
        if (type == 0 && length >= STREAMINFO_BYTES)
            read_streaminfo(file, *bits);
        bits->at += length;
    }
    if (file->depth == 0)
        chm_flac_damaged(bits, "it has no STREAMINFO block");
    chm_md5_start(&file->md5);
    return &file->decoder;
}
