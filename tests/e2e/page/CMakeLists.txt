# These run once: the sanitizers would find nothing in a browser.
add_executable(page_tests ../common.cpp page_test.cpp tab.cpp)
target_link_libraries(page_tests PRIVATE doctest_main test_support)
target_compile_definitions(page_tests PRIVATE
  SPILLWAY_BROWSER_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/browser.cjs"
  SPILLWAY_NODE_MODULES="${PROJECT_SOURCE_DIR}/build/clients/node_modules"
  SPILLWAY_SCREENSHOTS="${PROJECT_BINARY_DIR}/screenshots")
add_test(NAME page COMMAND page_tests)
set_tests_properties(page PROPERTIES COST 50)
