add_executable(http_tests
  ../common.cpp apis_test.cpp bodies_test.cpp client.cpp clients_test.cpp connections_test.cpp
  differential_test.cpp names_test.cpp
  reach_test.cpp refusals_test.cpp routing_test.cpp servers_test.cpp sync_test.cpp)
target_sources(http_tests PRIVATE isolation_test.cpp leniency_test.cpp tls_test.cpp template_test.cpp)
target_sources(http_tests PRIVATE purge_test.cpp queries_test.cpp replicas_test.cpp tokens_test.cpp)
target_sources(http_tests PRIVATE edits_test.cpp incident_test.cpp series_limit_test.cpp watching_test.cpp)
target_link_libraries(http_tests PRIVATE doctest_main test_support Boost::url)
set_property(SOURCE clients_test.cpp PROPERTY COMPILE_DEFINITIONS
  SPILLWAY_CLIENT_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/clients"
  SPILLWAY_NODE_MODULES="${PROJECT_SOURCE_DIR}/build/clients/node_modules")
add_end_to_end_test(http)
