/* The shipped graphs against the two profiles of the Quadric SDK's notebooks. */
#include "lib/compiler/ranges_file.h"
#include "test/cost/estimates.h"

static const chm_header *unpruned(const char *model, const char *frontend)
{
    chm_job *job = test_job();
    const char *stem = chm_text(job, "%s/graphs/%s", SOURCE_ROOT, model);
    chm_compile_options options = {.no_prune = true, .source = {.frontend = frontend}};
    options.ranges = chm_read_ranges(job, chm_text(job, "%s.tranges", stem));
    return chm_compile(chm_import_file(job, chm_text(job, "%s.onnx", stem), &options.source),
                       &options)
        .blob;
}

static void expect_profile(const chm_header *blob, chimera_hardware hardware, double total,
                           const double *categories)
{
    estimate e = estimate_of(blob, hardware);
    const chimera_cost *c = &e.run;
    cr_expect_not(c->extrapolated);
    cr_expect_float_eq((double)c->total / total, 1, 0.1, "the total is %.0f", (double)c->total);
    const uint64_t cycles[] = {c->compute, c->data_array, c->mac, c->data_ocm, c->data_external};
    for (int i = 0; i < 5; i++) {
        double ratio = (double)cycles[i] / categories[i];
        cr_expect(ratio > 1 / 3.0 && ratio < 3, "category %d is %g of the published", i, ratio);
    }
    uint64_t kept = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        kept += chm_lesser(e.nodes[i].macs, e.nodes[i].source_macs);
    cr_expect_eq(kept, c->source_macs, "some of the source's work is not executed");
}

Test(published, waveformer)
{
    chimera_hardware hardware = default_hardware();
    hardware.clock_hz = 500000000;
    expect_profile(unpruned("waveformer/waveformer_int8", NULL), hardware, 8681144,
                   (const double[]){4070e3, 795540, 1186e3, 2068e3, 523706});
}

Test(published, asvspoof)
{
    chimera_hardware hardware = default_hardware();
    hardware.macs_per_pe = 16;
    expect_profile(unpruned("asvspoof/asvspoof_backend", "lfcc"), hardware, 3220692,
                   (const double[]){1335857, 323981, 890246, 607672, 52823});
}
