# An application that finds an installed chimera. .ci/install.sh adds the source.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(chimera 1.0 REQUIRED)
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE chimera::chimera)
configure_file("${chimera_GRAPH_DIR}/waveformer.chm" waveformer.chm COPYONLY)
