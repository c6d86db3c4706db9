# board_dep makes a program of main and the runtime, for the board that the cross file names.
board = bare_metal ? meson.get_external_property('board', '') : 'linux'
processors = {'mps2-an386': 'cortex-m', 'mps3-an547': 'cortex-m', 'riscv-virt': 'riscv'}

board_link_args = cc.get_supported_link_arguments('-Wl,--gc-sections')
board_script = []
if board == 'linux'
  board_sources = files('linux/board.c')
  # QEMU then needs none of the target's libraries.
  board_link_args += meson.is_cross_build() ? ['-static'] : []
elif board in processors
  here = meson.current_source_dir()
  board_sources = files('bare_metal.c', processors[board] / 'start.c')
  board_link_args += ['-nostartfiles', '-L' + here]
  board_script = ['-T' + here / processors[board] / board + '.ld']
else
  board_dep = disabler()
  unplaced_board_dep = disabler()
  subdir_done()
endif

# For a program with a linker script of its own.
unplaced_board_dep = declare_dependency(
  include_directories: includes,
  link_args: board_link_args,
  link_whole: static_library('board', 'print.c', board_sources,
    build_by_default: false,
    include_directories: includes,
  ),
  link_with: runtime,
)
board_dep = declare_dependency(dependencies: unplaced_board_dep, link_args: board_script)
