# shellcheck shell=bash disable=SC2034
# What check.sh holds the targets to. Sizes are in bytes.

# Instructions per MAC: the best of CMSIS-NN 7.0 (commit 99f736a63036) with gcc 12 or clang 19, on
# the same boards and layers. No layer may take more, and the geometric mean of ours over theirs is
# limited too.
layers=(conv_3x3 conv_1x1 depthwise conv_vector conv_matrix)
declare -A cmsis_nn=(
    [cortex-m4]='1.925 2.088 7.791 1.954 1.602'
    [cortex-m55]='0.251 0.392 2.257 0.175 0.202'
)
most_mean_ratio=0.85

# Instructions per executed MAC on the Cortex-M4, and on the M55.
declare -A most_per_mac=([waveformer]=2.0 [asvspoof]=2.0 [kws]=1.5 [vww]=1.65 [resnet8]=1.1)
declare -A most_m55_per_mac=([kws]=0.38 [vww]=0.42 [resnet8]=0.20)

# On the Cortex-M4: a quarter more than waveformer takes.
declare -A most_instructions=([waveformer_small]=537000000)

# With 32-bit NEON: a third of what the DSP kernels took there at commit 7469b08.
declare -A most_neon32_instructions=([waveformer]=146300000 [asvspoof]=120700000 [resnet8]=4845000)

# On AArch64: the share of NEON's instructions that dot products take, and i8mm's share of theirs.
# A matrix product has nothing to gain on the single rows of anomaly detection.
most_dot_share=0.7
most_usual_i8mm_share=0.99
declare -A most_i8mm_share=([ad]=1.02)

# Instructions per executed MAC on scalar cores.
declare -A most_scalar_per_mac=(
    [rv32imac/kws]=3.3 [rv32imac/vww]=3.5 [rv32imac/resnet8]=2.5
    [cortex-m0plus/kws]=6.5 [cortex-m0plus/vww]=7 [cortex-m0plus/resnet8]=5
)

# With RISC-V vectors: a third of what portable C took at commit ad24853, with `--tune generic`,
# as clang 19 vectorises it for 128 bits.
declare -A most_rvv_instructions=([waveformer]=85000000 [asvspoof]=80000000 [resnet8]=3470000)

# Arena, inputs and outputs together: three quarters of TFLite Micro's arena.
declare -A most_memory=([kws]=18000 [vww]=77000 [resnet8]=41000)
declare -A most_arena=([asvspoof]=262144 [waveformer_small]=147456)
declare -A most_blob=([waveformer_small]=917504)

# All that examples/firmware takes, its stack included.
most_example_flash=1048576
most_example_ram=262144

# On the Cortex-M4: what --max-arena may multiply instructions or MACs by, and the blob.
most_strip_work=1.25
most_strip_blob=1.1

# On the Cortex-M4, with --chunk: a run's share of the instructions over its share of the MACs, and
# arena, inputs, outputs and stack together.
most_chunk_overhead=1.5
declare -A most_chunk_ram=([asvspoof]=229376)

# On the Cortex-M4: the code of lib/runtime, and all that a model links.
most_runtime_code=8192
declare -A most_code=([kws]=23824)

# On any microcontroller.
most_stack=2048

# On the Cortex-M4 and M55.
most_slice_instructions=2000000

# In percent: how far the estimates of `chimera inspect` may be from what is measured.
most_estimate_error=15
