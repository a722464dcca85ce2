find_package(doctest REQUIRED)

add_library(doctest_main OBJECT doctest_main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest spdlog::spdlog)
target_include_directories(doctest_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(doctest_main PUBLIC -O0)  # Tests take longer to optimise than to run.
# Clang warns of doctest's own use of <ciso646> and __COUNTER__.
target_compile_options(doctest_main PUBLIC "$<$<CXX_COMPILER_ID:Clang>:-Wno-cpp;-Wno-c2y-extensions>")

# The tests of one folder of daemon/. Each runs again as the asan preset built it. All are listed in one place, so
# that ctest can run those that compute beside those that wait, starting with the highest COST.
add_custom_target(unit_tests)
foreach(folder admin app base config database ingest ledger protocol spool upstream watch writer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE doctest_main spillway_${folder})
  use_precompiled_headers(${folder}_tests)
  add_dependencies(unit_tests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  add_test(NAME ${folder}_asan COMMAND ${PROJECT_SOURCE_DIR}/build/asan/${folder}_tests)
  set_tests_properties(${folder} PROPERTIES LABELS unit)
endforeach()
add_test(NAME writer_tsan COMMAND ${PROJECT_SOURCE_DIR}/build/tsan/writer_tests)
set_tests_properties(protocol_asan writer_asan writer_tsan PROPERTIES COST 50)

add_library(frail_storage STATIC spool/frail_storage.cpp)
target_include_directories(frail_storage PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(frail_storage PUBLIC spillway_spool)
target_link_libraries(spool_tests PRIVATE frail_storage)
target_link_libraries(writer_tests PRIVATE frail_storage)
target_link_libraries(protocol_tests PRIVATE PkgConfig::libhwy)

# Not the whole of test_support, which the asan preset would then have to compile.
target_sources(admin_tests PRIVATE support/http.cpp)
target_link_libraries(admin_tests PRIVATE PkgConfig::cpp-httplib)
target_sources(ingest_tests PRIVATE support/files.cpp)

# Each runs again on the daemon of each sanitizer's preset. The heavy tests, which measure memory, do not.
function(add_end_to_end_test name)
  add_test(NAME ${name} COMMAND ${name}_tests)
  foreach(preset asan tsan)
    add_test(NAME ${name}_${preset} COMMAND ${name}_tests --test-suite-exclude=heavy)
    set_property(TEST ${name}_${preset} PROPERTY ENVIRONMENT
      SPILLWAY_BINARY=${PROJECT_SOURCE_DIR}/build/${preset}/spillway
      TSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/tsan.supp)
  endforeach()
  set_tests_properties(${name} ${name}_asan ${name}_tsan PROPERTIES COST 100)
endfunction()

add_subdirectory(support)
add_subdirectory(e2e)
add_subdirectory(chaos)
add_subdirectory(bench)
add_subdirectory(fuzz)
use_precompiled_headers(chaos_judge chaos_judge_tests e2e_tests frail_storage http_tests page_tests spillway_bench
                        spillway_chaos test_support)
