find_package(CLI11 REQUIRED)
find_package(Snappy REQUIRED)

add_executable(spillway_bare_copy bare_copy.cpp)
target_link_libraries(spillway_bare_copy PRIVATE Boost::headers fmt::fmt Threads::Threads)

add_executable(spillway_bench
  body_count.cpp corpus.cpp cpu_studies.cpp database_studies.cpp disk_studies.cpp load.cpp machine.cpp main.cpp
  paced_server.cpp peer_relays.cpp refusal_studies.cpp report.cpp scenario.cpp sending_studies.cpp series_studies.cpp spillway.cpp
  spillway_relay.cpp table.cpp trial.cpp upstream.cpp)
target_link_libraries(spillway_bench
  PRIVATE test_support Boost::headers CLI11::CLI11 PkgConfig::libisal Snappy::snappy)
add_dependencies(spillway_bench spillway_bare_copy)

# Libraries that the benchmark preloads into the daemon.
function(add_preloaded name)
  add_library(${name} MODULE ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(spillway_bench ${name})
endfunction()

add_preloaded(count_syncs)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_preloaded(avx2_alone PkgConfig::libhwy PkgConfig::libisal)
endif()
