sources = files(
  'audio_test.c',
  'flac_test.c',
  'listen.c',
  'wav_test.c',
)
