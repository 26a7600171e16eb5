# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A project of its own, because libFuzzer needs clang.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_C_COMPILER clang)
project(rove-transport LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
get_filename_component(CHECKOUT ../.. ABSOLUTE)
include_directories(${PROJECT_SOURCE_DIR} ${CHECKOUT})
set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O2 -g -Wall -Wextra -Wno-unused-parameter -Wshadow
  -Wmissing-prototypes -Werror ${SANITIZERS})
add_link_options(${SANITIZERS})

file(GLOB TRANSPORT CONFIGURE_DEPENDS ${CHECKOUT}/driver/transport/*.c)
add_executable(simulate ${TRANSPORT} node.c link.c workload.c simulate.c)

add_library(fuzzed OBJECT ${TRANSPORT} node.c fuzz.c)
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer)
foreach(target parser requester responder)
  add_executable(fuzz-${target} fuzz-${target}.c)
  target_link_libraries(fuzz-${target} fuzzed)
endforeach()

# As in the kernel, the compiler must keep off the vector registers.
set(CLMUL ${CHECKOUT}/driver/bytes/clmul.c)
set_source_files_properties(${CLMUL} PROPERTIES
  COMPILE_OPTIONS "-mgeneral-regs-only;-fno-sanitize=all")
add_executable(test-clmul ${CLMUL} test-clmul.c)
