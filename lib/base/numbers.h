/* Small arithmetic, and numbers as files store them. */
#ifndef CHM_NUMBERS_H
#define CHM_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#define CHM_PI 3.14159265358979323846

/* The greatest; 0 only if both are 0. */
size_t chm_common_divisor(size_t a, size_t b);

/* The first among equals. */
size_t chm_index_of_largest(const double *values, size_t count);

/* Up to 8 bytes. */
static inline uint64_t chm_little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t bits = 0;
    while (size-- > 0)
        bits = bits << 8 | bytes[size];
    return bits;
}

/* The IEEE 754 number in the low 2, 4 or 8 bytes of `bits`, and the nearest such to a value. */
double chm_float_from_bits(uint64_t bits, size_t size);
uint64_t chm_float_to_bits(double value, size_t size);

/* The bfloat16 in the low 2 bytes: the upper half of a float. */
double chm_bfloat_from_bits(uint64_t bits);

#endif
