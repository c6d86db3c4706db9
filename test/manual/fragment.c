/* The surroundings of a piece of C from the manual, whose file FRAGMENT names. */
#include <chimera.h>
#include <chimera/builder.h>
#include <chimera/cost.h>
#include <stdio.h>

extern const void *blob;
extern size_t blob_size, size;
extern void *arena, *workspace;
extern chimera *model;
extern int32_t window[8][1000], logits[6];

void fragment(void);

void fragment(void)
{
#ifdef FRAGMENT
#include FRAGMENT
#endif
}
