find_package(CLI11 REQUIRED)

add_library(chaos_judge STATIC account.cpp judge.cpp workload.cpp)
target_link_libraries(chaos_judge PUBLIC test_support)

add_executable(spillway_chaos faulty_upstream.cpp log_pipe.cpp main.cpp traffic.cpp)
target_link_libraries(spillway_chaos PRIVATE chaos_judge CLI11::CLI11)

add_executable(chaos_judge_tests judge_test.cpp)
target_link_libraries(chaos_judge_tests PRIVATE chaos_judge doctest_main)

add_test(NAME chaos_judge COMMAND chaos_judge_tests)
add_test(NAME chaos COMMAND spillway_chaos 15)
