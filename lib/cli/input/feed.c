#include "lib/cli/input/feed.h"

#include <stdio.h>
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/flags.h"
#include "lib/cli/input/chunks.h"
#include "lib/cli/input/paths.h"
#include "lib/cli/report.h"

enum {
    MAX_HOP = 1 << 30,
    MAX_TITLE_WIDTH = 72
};

/* Files are read in sets, with one for each input. */
struct chm_feed {
    chm_cli *cli;
    const chm_signature *signature;
    chm_reading reading;
    chm_texts paths;
    size_t sets;
    int longest_path;
    bool repeating; /* warnings have been given, and a failure is final */
    bool streams;
    double **values;
    chm_chunker *chunker; /* NULL for a plain graph */

    size_t set;
    chm_job *set_job; /* NULL between sets */
    chm_sample_file **files;
    size_t index; /* of the next sample in the set */
    size_t total; /* samples given so far */
    bool got_sample;
    chm_chunk chunk; /* the latest; with a plain graph, each sample is one */
};

static void note_path(chm_feed *feed, const char *path)
{
    if (!chm_is_piped(path))
        chm_note_input(feed->cli->job, path);
    else if (feed->reading.piped)
        chm_wrong_call(feed->cli, "- is given twice, but standard input can be read only once");
    else
        feed->reading.piped = chm_piped_new(feed->cli->job);
}

static size_t hop_for(chm_cli *cli, const chm_signature *signature)
{
    const size_t hop = chm_flag_count(cli, "--hop", MAX_HOP), chunk = signature->chunking.chunk;
    if (hop && chunk && hop != chunk)
        chm_wrong_call(cli,
                       chm_text(cli->job,
                                "--hop %zu: the graph was compiled with --chunk %zu, and moves "
                                "by that; leave --hop out, or compile it again",
                                hop, chunk));
    return chunk ? chunk : hop;
}

chm_feed *chm_feed_open(chm_cli *cli, const chm_signature *signature, chm_texts words)
{
    chm_feed *feed = chm_alloc(cli->job, 1, sizeof *feed);
    size_t inputs = signature->input_count;
    *feed = (chm_feed){.cli = cli, .signature = signature};
    feed->streams = chm_has_flag(cli, "--stream");
    feed->reading.hop = hop_for(cli, signature);
    feed->reading.spare_hop = chm_flag_count(cli, "--chunk", MAX_HOP);
    feed->reading.scale = chm_flag_number(cli, "--scale");
    feed->reading.columns = chm_columns_of(cli);
    feed->paths = chm_input_paths(cli, signature, words);
    for (size_t i = 0; i < feed->paths.count; i++)
        note_path(feed, feed->paths.items[i]);
    feed->sets = inputs ? feed->paths.count / inputs : 1;
    feed->values = chm_slot_values(cli->job, signature->inputs, inputs);
    feed->files = chm_alloc(cli->job, inputs, sizeof *feed->files);
    if (signature->chunking.chunk)
        feed->chunker = chm_chunker_new(cli->job, signature, feed->values, feed->streams);
    for (size_t i = signature->chunking.input; i < feed->paths.count; i += inputs) {
        size_t length = strlen(feed->paths.items[i]);
        if (length <= MAX_TITLE_WIDTH && (int)length > feed->longest_path)
            feed->longest_path = (int)length;
    }
    return feed;
}

chm_feed *chm_feed_open_windows(chm_cli *cli, const chm_signature *signature, chm_texts words)
{
    hop_for(cli, signature);
    chm_signature *plain = chm_duplicate(cli->job, signature, 1, sizeof *plain);
    plain->inputs = chm_duplicate(cli->job, plain->inputs, plain->input_count, sizeof(chm_slot));
    for (size_t i = 0; i < plain->input_count; i++)
        plain->inputs[i] = chm_window_slot(signature, i);
    plain->chunking = (chm_chunking){0};
    chm_feed *feed = chm_feed_open(cli, plain, words);
    feed->reading.hop = signature->chunking.window;
    feed->streams = false;
    return feed;
}

void chm_feed_walk_clips(chm_feed *feed, size_t hop)
{
    feed->reading.clip_hop = hop;
}

bool chm_feed_is_piped(const chm_feed *feed)
{
    return feed->reading.piped != NULL;
}

static const char *path_of(const chm_feed *feed, size_t input)
{
    size_t inputs = feed->signature->input_count;
    return inputs ? feed->paths.items[feed->set * inputs + input] : "";
}

static size_t samples_in_set(const chm_feed *feed)
{
    if (feed->chunker)
        return chm_chunker_count(feed->chunker);
    return feed->signature->input_count ? chm_sample_file_count(feed->files[0]) : 1;
}

static void open_for_samples(chm_feed *feed)
{
    for (size_t i = 0; i < feed->signature->input_count; i++) {
        feed->files[i] = chm_sample_file_open(feed->set_job, path_of(feed, i),
                                              &feed->signature->inputs[i], feed->reading);
        size_t count = chm_sample_file_count(feed->files[i]), first = samples_in_set(feed);
        if (count && first && count != first)
            chm_fail(feed->set_job, "%s: it holds %s, but %s holds %zu; give each input as many",
                     path_of(feed, i), chm_counted(feed->set_job, count, "sample"),
                     path_of(feed, 0), first);
    }
}

static void open_set(chm_feed *feed)
{
    feed->set_job = chm_job_child(feed->cli->job);
    feed->index = 0;
    if (feed->chunker)
        chm_chunker_open(feed->chunker, feed->set_job,
                         feed->paths.items + feed->set * feed->signature->input_count, feed->files,
                         feed->reading, feed->set + 1 == feed->sets);
    else
        open_for_samples(feed);
}

static void close_set(chm_feed *feed)
{
    chm_job_free(feed->set_job);
    feed->set_job = NULL;
    feed->set++;
}

static void end_files(const chm_feed *feed)
{
    if (feed->chunker && chm_chunker_note(feed->chunker))
        chm_warn(feed->cli, path_of(feed, feed->signature->chunking.input),
                 chm_chunker_note(feed->chunker));
    for (size_t i = 0; i < feed->signature->input_count; i++) {
        chm_texts warnings = chm_sample_file_warnings(feed->files[i]);
        for (size_t k = 0; k < warnings.count; k++)
            chm_warn(feed->cli, path_of(feed, i), warnings.items[k]);
        chm_sample_file_drain(feed->files[i]);
    }
}

static bool read_sample(chm_feed *feed)
{
    chm_job *job = feed->set_job;
    bool got = feed->index == 0; /* all that a graph without inputs gets */
    for (size_t i = 0; i < feed->signature->input_count; i++) {
        bool more = chm_sample_file_next(feed->files[i], feed->values[i]);
        if (i > 0 && more != got)
            chm_fail(job, "%s: it holds %s samples than %s; give each input as many",
                     path_of(feed, i), more ? "more" : "fewer", path_of(feed, 0));
        got = more;
    }
    feed->chunk = (chm_chunk){.starts = !feed->streams, .gives = true};
    return got;
}

static void read_from_set(chm_job *job, void *argument)
{
    (void)job;
    chm_feed *feed = argument;
    if (!feed->set_job)
        open_set(feed);
    feed->got_sample =
        feed->chunker ? chm_chunker_next(feed->chunker, &feed->chunk) : read_sample(feed);
    if (!feed->got_sample && !feed->repeating)
        end_files(feed);
}

bool chm_feed_next(chm_feed *feed, chm_sample *sample)
{
    for (; feed->set < feed->sets; close_set(feed)) {
        feed->got_sample = false;
        if (feed->repeating)
            read_from_set(feed->cli->job, feed);
        else if (!chm_try(feed->cli->job, read_from_set, feed))
            chm_report_failure(feed->cli);
        if (feed->got_sample) {
            *sample = (chm_sample){path_of(feed, feed->signature->chunking.input),
                                   feed->index,
                                   samples_in_set(feed),
                                   (const double *const *)feed->values,
                                   .resets = feed->chunk.starts,
                                   .warms_up = !feed->chunk.gives};
            feed->index += !sample->warms_up;
            feed->total++;
            return true;
        }
    }
    return false;
}

void chm_feed_progress(const chm_feed *feed, const char *stage)
{
    if (feed->sets > 1)
        chm_show_progress(feed->cli, stage, feed->set, feed->sets);
    else
        chm_show_progress(feed->cli, stage, feed->index, samples_in_set(feed));
}

const char *chm_sample_title(chm_job *job, const chm_feed *feed, const chm_sample *sample)
{
    if (sample->of == 1)
        return chm_text(job, "%-*s", feed->longest_path, sample->file);
    int digits = sample->of ? snprintf(NULL, 0, "%zu", sample->of - 1) : 3;
    return chm_text(job, "%-*s", feed->longest_path + digits + 2,
                    chm_text(job, "%s[%zu]", sample->file, sample->index));
}

static void read_calibration(void *context, size_t index, double *const *inputs)
{
    chm_feed *feed = context;
    if (index < feed->total) {
        close_set(feed);
        feed->set = feed->total = 0;
    }
    for (chm_sample sample; feed->total <= index;)
        if (!chm_feed_next(feed, &sample))
            chm_fail(feed->cli->job, "the calibration files changed while they were being read");
    for (size_t i = 0; i < feed->signature->input_count; i++)
        memcpy(inputs[i], feed->values[i], feed->signature->inputs[i].count * sizeof **inputs);
}

chm_samples chm_feed_as_calibration(chm_feed *feed)
{
    if (feed->reading.piped)
        feed->reading.piped->read_again = true;
    for (chm_sample sample; chm_feed_next(feed, &sample);)
        chm_feed_progress(feed, "reading");
    if (feed->cli->status != 0)
        chm_fail(feed->cli->job, "nothing was compiled, as some calibration data cannot be used");
    feed->repeating = true;
    return (chm_samples){feed->total, read_calibration, feed};
}
