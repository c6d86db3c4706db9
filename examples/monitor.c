/* Listens to a call, and gives a verdict on its last four seconds about twice a second:
 *
 *     sox call.wav -t s16 -c 1 -r 8000 - | monitor asvspoof-chunked.chm 8000
 *
 * It takes raw 16-bit mono samples at any rate, from standard input or a file.
 *
 * This shows the plumbing, and is no safeguard. The model leans on the silence around short clips,
 * and often calls running speech fake: see graphs/asvspoof/README.md. */
#include <chimera.h>
#include <chimera/resample.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHUNK = 7680, /* as the graph was compiled: --chunk 7680 */
    PIECE = 160   /* as the samples arrive; any size gives the same verdicts */
};

typedef struct monitor {
    chimera *model;
    chimera_tensor waveform, logit;
    chimera_resampler resampler;
    int16_t chunk[CHUNK];
    size_t filled;
    unsigned long chunks;
    int32_t results[2]; /* the score, and its logit */
} monitor;

static chimera_status start(monitor *m, const void *blob, size_t blob_size, uint32_t rate)
{
    static _Alignas(64) char arena[256 << 10];
    chimera_status status = chimera_load(blob, blob_size, arena, sizeof arena, &m->model);
    status = status ? status : chimera_bind(m->model, "waveform", m->chunk, sizeof m->chunk);
    status = status ? status : chimera_bind(m->model, "score", &m->results[0], sizeof(int32_t));
    status = status ? status : chimera_bind(m->model, "logit", &m->results[1], sizeof(int32_t));
    status = status ? status : chimera_input(m->model, 0, &m->waveform);
    status = status ? status : chimera_output(m->model, 1, &m->logit);
    return status ? status : chimera_resampler_init(&m->resampler, rate, m->waveform.sample_rate);
}

static void report(const monitor *m)
{
    printf("%7.2f s  ", (double)m->chunks * CHUNK / m->waveform.sample_rate);
    if (chimera_ready(m->model))
        printf("%-8s  %.4f\n", m->results[1] < 0 ? "spoof" : "bonafide",
               m->results[1] * (double)m->logit.scale);
    else
        puts("listening");
    fflush(stdout);
}

/* Takes a piece of any size, and runs the graph whenever a chunk is full. */
static chimera_status hear(monitor *m, const int16_t *piece, size_t count)
{
    for (;;) {
        m->filled += chimera_resample(&m->resampler, &piece, &count, m->chunk + m->filled,
                                      CHUNK - m->filled);
        if (m->filled < CHUNK)
            return CHIMERA_OK;
        m->filled = 0;
        m->chunks++;
        chimera_status status = chimera_run(m->model);
        if (status != CHIMERA_OK)
            return status;
        report(m);
    }
}

int main(int argc, char **argv)
{
    static _Alignas(64) char blob[1 << 20];
    static monitor m;
    char *end = NULL;
    unsigned long rate = argc == 3 || argc == 4 ? strtoul(argv[2], &end, 10) : 0;
    if (rate == 0 || rate > 1000000 || *end)
        return fputs("usage: monitor asvspoof-chunked.chm RATE [SAMPLES]\n", stderr), 2;
    FILE *graph = fopen(argv[1], "rb");
    FILE *call = graph && argc == 4 ? fopen(argv[3], "rb") : stdin;
    if (!graph || !call)
        return perror(argv[graph ? 3 : 1]), 1;
    chimera_status status = start(&m, blob, fread(blob, 1, sizeof blob, graph), (uint32_t)rate);
    fclose(graph);
    if (status != CHIMERA_OK)
        return fprintf(stderr, "%s: %s; give the ASVspoof graph, compiled with --chunk %d\n",
                       argv[1], chimera_status_text(status), CHUNK),
               1;

    fputs("This example shows the plumbing, and is no safeguard against fake speech.\n", stderr);
    int16_t piece[PIECE];
    for (size_t count; !status && (count = fread(piece, sizeof *piece, PIECE, call)) > 0;)
        status = hear(&m, piece, count);
    if (status != CHIMERA_OK)
        return fprintf(stderr, "%s\n", chimera_status_text(status)), 1;
    return ferror(call) ? (perror("reading the call"), 1) : 0;
}
