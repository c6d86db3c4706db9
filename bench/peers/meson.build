# The native parts of ./dev peers, built only on request.
peer_parts = [
  cli,
  executable('peak', 'peak.c', build_by_default: false, dependencies: host_dep),
  shared_module('bridge', 'bridge.c', '../../lib/cli/pool.c',
    build_by_default: false,
    dependencies: [host_dep, threads],
    name_prefix: '',
  ),
]

if host_machine.system() == 'linux' and host_machine.cpu_family() == 'x86_64'
  peer_parts += shared_module('avx2_only', 'avx2_only.c', build_by_default: false, name_prefix: '')
endif

alias_target('peers', peer_parts)
