io_sources = files(
  'audio.c',
  'audio/decoder.c',
  'audio/flac.c',
  'audio/flac_subframe.c',
  'audio/md5.c',
  'audio/resample.c',
  'audio/wav.c',
  'array.c',
  'npy.c',
)
