cmake_minimum_required(VERSION 4.4)
project(spillway VERSION 0.2.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "spillway needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "To change the compiler, remove ${PROJECT_BINARY_DIR}.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(SPILLWAY_TESTS "Build the tests, the benchmark and the fault test" OFF)
option(SPILLWAY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# Clang blames us for what C++23 deprecates inside Debian's Boost. GCC still reports our own uses.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# This leaves out Highway's emulation of vectors, which takes minutes to optimise under a sanitizer.
if(CMAKE_BUILD_TYPE STREQUAL Sanitize AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-march=x86-64-v2)
endif()

# Debian's libstdc++ is older than the compiler's. So programs load the compiler's, and an installation has a copy.
find_file(CXX_RUNTIME libstdc++.so.6 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH REQUIRED)
cmake_path(GET CXX_RUNTIME PARENT_PATH CMAKE_BUILD_RPATH)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND fmt_VERSION_MAJOR EQUAL 10)
  add_compile_definitions(FMT_CONSTEVAL=)  # Its check of format strings, which GCC still makes, fails under clang 22.
endif()
find_package(PkgConfig REQUIRED)
# cpp-httplib must come through pkg-config: its defines change the layout of its classes.
foreach(library cpp-httplib libdeflate libhwy libisal libsystemd libxxhash libzstd openssl smartcols yaml-cpp)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

# Most targets need these headers. Precompiling them saves clang a third of its time, but gains nothing with GCC.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(precompiled PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
  target_compile_options(precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")  # For ccache.
  target_precompile_headers(precompiled PRIVATE
    <algorithm> <chrono> <deque> <filesystem> <functional> <future> <map> <random> <ranges> <set> <variant>
    <nlohmann/json.hpp> <spdlog/spdlog.h>)
endif()
function(use_precompiled_headers)
  if(TARGET precompiled)
    set_target_properties(${ARGN} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM precompiled)
  endif()
endfunction()

add_subdirectory(daemon)
add_subdirectory(packaging)
if(SPILLWAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
