sources = files(
  'audio_test.c',
  'files_test.c',
  'flac_test.c',
  'json_test.c',
  'listen.c',
  'npy_test.c',
  'table_test.c',
  'wav_test.c',
)
