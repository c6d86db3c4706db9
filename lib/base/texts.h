/* Lists of texts. */
#ifndef CHM_TEXTS_H
#define CHM_TEXTS_H

#include "lib/base/job.h"

typedef struct chm_texts {
    const char **items;
    size_t count;
} chm_texts;

/* For a list that starts empty. The text is not copied. */
void chm_append_text(chm_job *job, chm_texts *texts, const char *text);

/* Such as "a, b, c"; a long list ends like "and 20 more", and an empty one is "none". */
const char *chm_joined(chm_job *job, chm_texts texts);

/* The parts of "a,b, c", empty ones too, without the spaces before them. NULL has none. */
chm_texts chm_split(chm_job *job, const char *list);

/* The place of `word` among `words`, which are written like "a b c" or "a|b|c"; or -1. */
int chm_word_index(const char *word, const char *words);

#endif
