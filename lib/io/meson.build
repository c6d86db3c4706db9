io_sources = files(
)
