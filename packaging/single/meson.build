# The runtime as one chimera.c and one chimera.h: `ninja single`, and in the archive of a release.
single = custom_target('single files',
  input: source_list,
  output: ['chimera.c', 'chimera.h'],
  depfile: 'chimera.d',
  command: [join, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)
alias_target('single', single)

meson.add_dist_script(files('add_to_release.sh'))
