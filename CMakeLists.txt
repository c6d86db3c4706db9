# The runtime as chimera::chimera, for add_subdirectory and FetchContent. Meson builds the rest.
cmake_minimum_required(VERSION 3.13...3.31)
project(chimera LANGUAGES C)

file(STRINGS sources.txt chimera_sources REGEX "\\.c$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sources.txt)

# The application may well have a target called chimera.
add_library(chimera_runtime STATIC ${chimera_sources})
add_library(chimera::chimera ALIAS chimera_runtime)
target_include_directories(chimera_runtime PUBLIC include PRIVATE .)
set_target_properties(chimera_runtime PROPERTIES
  OUTPUT_NAME chimera C_STANDARD 11 C_VISIBILITY_PRESET hidden)
if(BUILD_SHARED_LIBS)
  set_target_properties(chimera_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
  target_compile_options(chimera_runtime PRIVATE -ffunction-sections -fdata-sections)
  # With no build type CMake does not optimise at all, and the kernels crawl.
  get_directory_property(chimera_options COMPILE_OPTIONS)
  if(NOT "${CMAKE_C_FLAGS} ${chimera_options}" MATCHES "[ ;:]-O|^-O")
    target_compile_options(chimera_runtime PRIVATE "$<$<CONFIG:>:-O2>")
  endif()
endif()
