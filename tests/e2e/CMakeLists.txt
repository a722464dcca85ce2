add_executable(e2e_tests
  admin_test.cpp answers_test.cpp batching_test.cpp commands_test.cpp common.cpp connection_test.cpp influxdb_refusals_test.cpp influxdb_test.cpp
  limits_test.cpp lines_test.cpp overload_test.cpp refusals_test.cpp reload_test.cpp sending_test.cpp ages_test.cpp sockets_test.cpp
  spool_test.cpp stop_test.cpp systemd_test.cpp write_api_test.cpp)
target_sources(e2e_tests PRIVATE dead_letters_test.cpp invalid_lines_test.cpp lifetime_test.cpp packing_test.cpp storage_test.cpp upgrade_test.cpp)
target_sources(e2e_tests PRIVATE reload_command_test.cpp send_command_test.cpp status_command_test.cpp)
target_compile_definitions(e2e_tests PRIVATE SPILLWAY_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(e2e_tests PRIVATE doctest_main test_support)
set_source_files_properties(commands_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "SPILLWAY_VERSION=\"${PROJECT_VERSION}\";SPILLWAY_EXAMPLES=\"${PROJECT_SOURCE_DIR}/config\"")

add_end_to_end_test(e2e)

add_subdirectory(http)
add_subdirectory(page)
