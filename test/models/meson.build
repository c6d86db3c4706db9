sources = files(
  'asvspoof.c',
)
