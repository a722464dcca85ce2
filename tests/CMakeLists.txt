find_package(doctest REQUIRED)

add_library(doctest_main OBJECT doctest_main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest)
target_include_directories(doctest_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

add_subdirectory(support)
add_subdirectory(e2e)
add_subdirectory(chaos)
add_subdirectory(bench)
if(SPILLWAY_FUZZ)
  add_subdirectory(fuzz)
endif()
