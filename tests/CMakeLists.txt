# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# These run in a guest, and know the provider only through libibverbs.
add_library(rig STATIC verbs/rig.c verbs/traffic.c)
target_link_libraries(rig PUBLIC ${IBVERBS})

add_custom_target(benchmarks)
foreach(name calls stream tcp)
  add_executable(bench-${name} bench/${name}.c)
  target_link_libraries(bench-${name} rig)
  add_dependencies(benchmarks bench-${name})
endforeach()

file(GLOB VERBS_TESTS CONFIGURE_DEPENDS verbs/test-*.c)
add_executable(verbs-tests verbs/harness.c verbs/injection.c verbs/network.c
  verbs/paging.c verbs/raw-peer.c verbs/talk.c verbs/trap.c verbs/windows.c
  ${VERBS_TESTS})
target_link_libraries(verbs-tests rig pthread)

add_library(await-listener MODULE guest/await-listener.c)

add_subdirectory(unit)
