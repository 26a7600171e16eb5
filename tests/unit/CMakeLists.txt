# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${SANITIZERS})
add_link_options(${SANITIZERS})
link_libraries(cmocka)

add_library(on-fake-kernel OBJECT
  fake-kernel.c ${GLUE_SOURCES} ${PROVIDER_SOURCES})
target_link_libraries(on-fake-kernel PUBLIC ${IBVERBS})
foreach(call ioctl syscall mmap64 munmap malloc calloc clock_gettime
    ibv_query_gid ibv_resolve_eth_l2_from_gid)
  target_link_options(on-fake-kernel PUBLIC LINKER:--wrap=${call})
endforeach()

foreach(test test-fast-path test-failures)
  add_executable(${test} ${test}.c)
  target_link_libraries(${test} on-fake-kernel)
endforeach()

add_executable(test-layout test-layout.c
  ${PROJECT_SOURCE_DIR}/libibverbs-glue/layout.c
  ${PROJECT_SOURCE_DIR}/libibverbs-glue/plugin.c)
target_link_options(test-layout PRIVATE -rdynamic
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/test-layout.map)

add_custom_target(unit-tests)
add_dependencies(unit-tests test-fast-path test-failures test-layout)
