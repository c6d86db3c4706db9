#include "lib/cli/input/chunks.h"

#include "lib/cli/columns.h"

typedef struct signal_input {
    chm_slot window;
    chm_steps chunk;
    chm_steps piece; /* of it, as that is read */
} signal_input;

/* A file for each input. */
typedef struct file_set {
    chm_job *job;
    const char *const *paths;
    chm_sample_file **files;
    bool last;
    size_t recordings;
    size_t ended; /* of those */
    bool begun;
    const char *note;
} file_set;

struct chm_chunker {
    const chm_signature *signature;
    chm_chunking chunking;
    double **values;
    signal_input *signals; /* by input */
    bool joins;
    file_set set;
    uint64_t runs; /* chunks so far in this signal */
    size_t filled; /* steps of the next */
    chm_chunk latest;
};

chm_chunker *chm_chunker_new(chm_job *job, const chm_signature *signature, double **values,
                             bool joins)
{
    signal_input *signals = chm_alloc(job, signature->input_count, sizeof *signals);
    for (size_t i = 0; i < signature->input_count; i++) {
        const chm_slot *slot = &signature->inputs[i];
        if (!slot->is_signal)
            continue;
        const chm_steps chunk = chm_steps_of(values[i], &slot->shape, slot->time_axis);
        signals[i] = (signal_input){chm_window_slot(signature, i), chunk,
                                    chm_new_steps(job, chunk, chunk.length)};
    }
    const chm_chunker chunker = {signature, signature->chunking, values, signals, .joins = joins};
    return chm_duplicate(job, &chunker, 1, sizeof chunker);
}

size_t chm_chunker_count(const chm_chunker *chunker)
{
    const chm_chunking *c = &chunker->chunking;
    const size_t length = chm_recording_length(chunker->set.files[c->input]);
    if (chunker->joins || length < c->span)
        return 0;
    return chunker->set.recordings * ((length - c->span) / c->chunk + 1);
}

const char *chm_chunker_note(const chm_chunker *chunker)
{
    return chunker->set.note;
}

static const char *signal_path(const chm_chunker *chunker)
{
    return chunker->set.paths[chunker->chunking.input];
}

static _Noreturn void refuse_other_length(const chm_chunker *chunker, size_t input)
{
    chm_fail(chunker->set.job, "%s: it is not as long as %s; give the same steps of each",
             chunker->set.paths[input], signal_path(chunker));
}

static _Noreturn void refuse_other_count(const chm_chunker *chunker, size_t input)
{
    chm_fail(chunker->set.job,
             "%s: give it one sample, one for each recording of %s, or one for each result",
             chunker->set.paths[input], signal_path(chunker));
}

static void check_against_signal(const chm_chunker *chunker, size_t input)
{
    const chm_sample_file *file = chunker->set.files[input];
    if (chunker->signature->inputs[input].is_signal) {
        if (chm_recording_count(file) != chunker->set.recordings)
            refuse_other_length(chunker, input);
        return;
    }
    const size_t count = chm_sample_file_count(file), results = chm_chunker_count(chunker);
    if (count > 1 && results && count != results && count != chunker->set.recordings)
        refuse_other_count(chunker, input);
}

void chm_chunker_open(chm_chunker *chunker, chm_job *job, const char *const *paths,
                      chm_sample_file **files, chm_reading reading, bool last)
{
    const chm_signature *signature = chunker->signature;
    if (!chunker->joins) /* the files before may have failed half way */
        chunker->runs = chunker->filled = 0;
    chunker->set = (file_set){job, paths, files, .last = last};
    for (size_t i = 0; i < signature->input_count; i++) {
        const chm_slot *slot = &signature->inputs[i];
        files[i] = slot->is_signal
                       ? chm_recording_file_open(job, paths[i], &chunker->signals[i].window,
                                                 slot->time_axis, reading)
                       : chm_sample_file_open(job, paths[i], slot, reading);
    }
    chunker->set.recordings = chm_recording_count(files[chunker->chunking.input]);
    for (size_t i = 0; i < signature->input_count; i++)
        check_against_signal(chunker, i);
}

/* Completes an input's chunk, with zeros if the recording ends. Returns the steps that it read. */
static size_t read_piece(chm_chunker *chunker, size_t input)
{
    chm_steps piece = chunker->signals[input].piece;
    piece.length -= chunker->filled;
    chm_recording_read(chunker->set.files[input], &piece);
    chm_fill_steps(chunker->signals[input].chunk, chunker->filled, piece, 0);
    return piece.length;
}

static void read_signals(chm_chunker *chunker)
{
    const size_t first = chunker->chunking.input, steps = read_piece(chunker, first);
    for (size_t i = 0; i < chunker->signature->input_count; i++)
        if (i != first && chunker->signature->inputs[i].is_signal &&
            read_piece(chunker, i) != steps)
            refuse_other_length(chunker, i);
    chunker->filled += steps;
}

/* An input beside the signal has one sample, one for each recording, or one for each result. */
static bool needs_next_sample(const chm_chunker *chunker, size_t input)
{
    const size_t count = chm_sample_file_count(chunker->set.files[input]);
    if (!chunker->set.begun || count == 1)
        return !chunker->set.begun;
    return !chunker->joins && count == chunker->set.recordings ? chunker->runs == 0
                                                               : chunker->latest.gives;
}

static chm_chunk take_chunk(chm_chunker *chunker)
{
    for (size_t i = 0; i < chunker->signature->input_count; i++)
        if (!chunker->signature->inputs[i].is_signal && needs_next_sample(chunker, i) &&
            !chm_sample_file_next(chunker->set.files[i], chunker->values[i]))
            refuse_other_count(chunker, i);
    chunker->set.begun = true;
    chunker->latest = (chm_chunk){chunker->runs == 0, chunker->runs >= chunker->chunking.warm_up};
    chunker->runs++;
    chunker->filled = 0;
    return chunker->latest;
}

/* True if the last chunk, which zeros complete, gives a result that does not depend on them. */
static bool end_signal(chm_chunker *chunker, chm_chunk *chunk)
{
    chm_job *job = chunker->set.job;
    const chm_chunking *c = &chunker->chunking;
    const char *unit = chunker->signature->inputs[c->input].sample_rate ? "sample" : "step";
    const uint64_t length = chunker->runs * c->chunk + chunker->filled;
    if (length < c->span)
        chm_fail(job, "%s: %s %s, but a result needs %s; give a longer recording",
                 signal_path(chunker), chunker->joins ? "the signal ends after" : "it has",
                 chm_counted(job, length, unit), chm_counted(job, c->span, unit));
    const uint64_t spare = (length - c->span) % c->chunk;
    if (spare)
        chunker->set.note =
            chm_text(job, "no %s covers its last %s", c->keeps_time ? "result" : "window",
                     chm_counted(job, spare, unit));
    const bool gives = chunker->filled >= c->span - c->warm_up * c->chunk;
    if (gives)
        *chunk = take_chunk(chunker);
    chunker->runs = chunker->filled = 0;
    return gives;
}

bool chm_chunker_next(chm_chunker *chunker, chm_chunk *chunk)
{
    file_set *set = &chunker->set;
    while (set->ended < set->recordings) {
        read_signals(chunker);
        if (chunker->filled == chunker->chunking.chunk) {
            *chunk = take_chunk(chunker);
            return true;
        }
        const bool last = ++set->ended == set->recordings && set->last;
        if ((last || !chunker->joins) && end_signal(chunker, chunk))
            return true;
    }
    return false;
}
