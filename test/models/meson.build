sources = files(
  'asvspoof.c',
  'waveformer.c',
)
