# An application that has chimera as a subproject. .ci/install.sh adds the source and the wrap.
project('consumer', 'c')

executable('classify', 'classify.c', dependencies: dependency('chimera', fallback: 'chimera'))
