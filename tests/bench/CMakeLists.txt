find_package(CLI11 REQUIRED)
find_package(Snappy REQUIRED)

add_executable(spillway_bare_copy bare_copy.cpp)
target_link_libraries(spillway_bare_copy PRIVATE Boost::headers fmt::fmt Threads::Threads)

add_executable(spillway_bench
  body_count.cpp corpus.cpp load.cpp machine.cpp main.cpp peer_relays.cpp report.cpp scenario.cpp
  spillway_relay.cpp table.cpp trial.cpp upstream.cpp)
target_link_libraries(spillway_bench
  PRIVATE test_support Boost::headers CLI11::CLI11 PkgConfig::libisal Snappy::snappy)
add_dependencies(spillway_bench spillway_bare_copy)
