# An application that fetches chimera from CHIMERA_URL. .ci/library.sh adds the source.
cmake_minimum_required(VERSION 3.14)
project(fetch C)

include(FetchContent)
FetchContent_Declare(chimera GIT_REPOSITORY "${CHIMERA_URL}" GIT_TAG "${CHIMERA_COMMIT}")
FetchContent_MakeAvailable(chimera)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE chimera::chimera)
