sources = files(
)
