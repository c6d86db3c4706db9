# Two emitted libraries on the emulated board. .ci/library.sh adds them, and ports/.
cmake_minimum_required(VERSION 3.13)
project(firmware C)

add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_subdirectory("the image" image)
add_subdirectory(sequence)

add_executable(firmware main.c ports/bare_metal.c ports/print.c ports/cortex-m/start.c)
target_include_directories(firmware PRIVATE .)
target_link_libraries(firmware PRIVATE chimera::image chimera::sequence)
target_link_options(firmware PRIVATE
  -nostartfiles "-L${PROJECT_SOURCE_DIR}/ports" "-T${PROJECT_SOURCE_DIR}/ports/cortex-m/mps2-an386.ld")
