find_package(doctest REQUIRED)

add_library(doctest_main OBJECT doctest_main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest spdlog::spdlog)
target_include_directories(doctest_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# The tests of one folder of daemon/.
add_custom_target(unit_tests)
foreach(folder base config ledger protocol spool upstream writer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE doctest_main spillway_${folder})
  target_compile_options(${folder}_tests PRIVATE -O0)  # They take longer to optimise than to run.
  add_dependencies(unit_tests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES LABELS unit)
endforeach()

add_library(frail_storage STATIC spool/frail_storage.cpp)
target_include_directories(frail_storage PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(frail_storage PUBLIC spillway_spool)
target_link_libraries(spool_tests PRIVATE frail_storage)
target_link_libraries(writer_tests PRIVATE frail_storage)
target_link_libraries(protocol_tests PRIVATE PkgConfig::libhwy)

add_subdirectory(support)
add_subdirectory(e2e)
add_subdirectory(chaos)
add_subdirectory(bench)
add_subdirectory(fuzz)
