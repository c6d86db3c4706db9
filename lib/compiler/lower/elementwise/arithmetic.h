/* Elementwise arithmetic on buffers, for lowerings to build on. */
#ifndef CHM_LOWER_ARITHMETIC_H
#define CHM_LOWER_ARITHMETIC_H

#include "lib/compiler/lower/words.h"

/* An operand: real = (stored - zero) * scale in `format`, whose scale may be any number. */
typedef struct chm_term {
    chm_buffer *buffer;
    chm_format format;
    chm_shape shape;
} chm_term;

/* gain * buffer, as one long row. */
chm_term chm_term_of(chm_buffer *buffer, double gain);
/* One value, to go with such a row. */
chm_term chm_scalar_term(chm_program *program, chm_format format, double value);

/* The walk over two terms of one rank. */
chm_walk chm_broadcast_walk(const chm_term *terms);

/* to = clamp(a operator b), for terms of one rank. CHM_POW is not allowed. Only sums, extremes and
 * comparisons take negative scales, and the b of CHM_PRELU has 0 to 30 fraction bits. Into int32,
 * a quotient is truncated, and a sum has its ties rounded upward. */
void chm_lower_terms(chm_program *program, chm_buffer *to, chm_range clamp, chm_operator binary,
                     chm_term a, chm_term b);

/* False, having done nothing, unless a binary node suits GATE. */
bool chm_lower_gate(chm_program *program, const chm_node *node);

/* A real function of one real number. */
typedef struct chm_curve {
    double (*value)(const void *context, double x);
    const void *context;
} chm_curve;

/* What a unary, chain or table node, or a binary one with a one-element constant, computes. */
chm_curve chm_curve_of(const chm_node *node);

/* to = curve(from), by table or by polynomials. An int32 input is clamped to +-`reach`. */
void chm_lower_curve(chm_program *program, chm_buffer *to, chm_buffer *from, chm_curve curve,
                     double reach);

#endif
