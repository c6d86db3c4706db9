/* Weights of 2 to 7 bits, as the packed ops store them. They are unpacked to int8 a tile at a time.
 *
 * A tile is `channels` filters of `depth` weights, in the order [depth / run][channels][run]. Each
 * weight is an unsigned code, and stands for code - zero.
 *
 * Codes go in chunks of CHM_CHUNK_CODES, and the last in as few multiples of 32 as will do. A chunk
 * of 8 x n codes is `bits` rows of n bytes, and code j * n + i is in byte i of those rows. It is
 * cut into fields of 4, 2 and 1 bits, those that add up to `bits`, from its lowest bit. A field of
 * f bits takes the next f rows, and is in row j * f / 8 of them, from bit j * f % 8.
 *
 * If `block` is not 0, so many weights of a filter share a zero and a gain. The codes are then
 * followed by uint8 [block][zero, gain][channel], and a weight is the low byte of
 *
 *     (code - packing.zero - zero) * gain / 2^(bits - 1), rounded with ties away from zero */
#ifndef CHM_PACKING_H
#define CHM_PACKING_H

#include "ops/core/op.h"

enum {
    CHM_FEWEST_WEIGHT_BITS = 2,
    CHM_CHUNK_CODES = 128,
    CHM_CHUNK_ROW = CHM_CHUNK_CODES / 8, /* bytes */
    CHM_CODE_MULTIPLE = 32,
    CHM_BLOCK_MULTIPLE = 16
};

typedef struct chm_packing {
    uint32_t bits;
    uint32_t zero;  /* under 2^bits */
    uint32_t block; /* a multiple of CHM_BLOCK_MULTIPLE */
} chm_packing;

/* `channels` and `run` are powers of two up to 16, and `depth` is a multiple of `run`. */
typedef struct chm_tile_shape {
    uint32_t channels;
    uint32_t run;
    uint32_t depth;
} chm_tile_shape;

/* Where a chunk has the field of `width` bits of its codes j * n + i, and what it is in a code. */
typedef struct chm_field {
    uint32_t row;
    uint32_t shift;
    uint32_t place;
    uint8_t mask; /* in its place */
} chm_field;

CHM_INLINE chm_field chm_field_of(uint32_t bits, uint32_t width, uint32_t j)
{
    uint32_t below = bits & ~(2 * width - 1);
    return (chm_field){below + j * width / 8, j * width % 8, below,
                       (uint8_t)(((1U << width) - 1) << below)};
}

static inline bool chm_packing_valid(const chm_packing *p)
{
    return p->bits >= CHM_FEWEST_WEIGHT_BITS && p->bits < 8 && p->zero >> p->bits == 0 &&
           p->block % CHM_BLOCK_MULTIPLE == 0 && p->block < CHM_TOO_LARGE;
}

static inline uint32_t chm_code_bytes(const chm_packing *p, chm_tile_shape tile)
{
    return chm_whole_tiles(chm_times(tile.channels, tile.depth), CHM_CODE_MULTIPLE) / 8 * p->bits;
}

static inline uint32_t chm_packed_tile_bytes(const chm_packing *p, chm_tile_shape tile)
{
    uint32_t blocks = p->block ? chm_divide_up(tile.depth, p->block) : 0;
    return chm_plus(chm_code_bytes(p, tile), chm_times(blocks, 2 * tile.channels));
}

/* Format: the scratch that unpacking so many weights takes. A tile's spare codes come out too. */
static inline uint32_t chm_unpacked_bytes(uint32_t weights)
{
    return chm_plus(weights, CHM_CODE_MULTIPLE);
}

/* Unpacks `count` tiles that lie one after another. */
void chm_unpack_tiles(chm_backend backend, int8_t *to, const uint8_t *from, uint32_t count,
                      const chm_packing *packing, chm_tile_shape tile);

#endif
