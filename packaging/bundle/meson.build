# Two programs that the build runs on the runtime's sources. Bare metal can do without them.
if not add_languages('c', native: true, required: not bare_metal)
  embed = disabler()
  join = disabler()
  subdir_done()
endif

embed = executable('embed', 'embed.c', 'tree.c', native: true, build_by_default: false)
join = executable('join', 'join.c', 'tree.c', native: true, build_by_default: false)
