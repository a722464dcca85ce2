set(default_config ${PROJECT_SOURCE_DIR}/config/spillway.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${default_config})
file(READ ${default_config} BUILT_IN_CONFIG)
configure_file(build_info.hpp.in generated/build_info.hpp @ONLY)

file(GLOB page_files CONFIGURE_DEPENDS admin/page/*.css admin/page/*.html admin/page/*.js admin/page/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} content)
  string(APPEND PAGE_FILES "    {\"${name}\", R\"page(${content})page\"},\n")
endforeach()
configure_file(admin/page_files.hpp.in generated/page_files.hpp @ONLY)

# Each folder is a library, and names the folders below it, so a cycle between folders fails to link.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(spillway_${name} STATIC ${sources})
  target_link_libraries(spillway_${name} ${ARGN})
  use_precompiled_headers(spillway_${name})
endfunction()

find_package(simdjson REQUIRED)
add_folder(base PUBLIC Boost::url nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads
                PRIVATE PkgConfig::libdeflate PkgConfig::libisal PkgConfig::openssl simdjson::simdjson)
target_include_directories(spillway_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

add_folder(net PUBLIC spillway_base PRIVATE PkgConfig::openssl)
add_folder(protocol PUBLIC spillway_base PRIVATE PkgConfig::libhwy PkgConfig::libxxhash)
add_folder(ledger PUBLIC spillway_net PRIVATE PkgConfig::libxxhash)
add_folder(spool PUBLIC spillway_ledger spillway_protocol PRIVATE PkgConfig::libisal PkgConfig::libzstd simdjson::simdjson)
add_folder(config PUBLIC spillway_spool PRIVATE PkgConfig::yaml-cpp)
add_folder(upstream PUBLIC spillway_config PRIVATE PkgConfig::openssl)
add_folder(queue PUBLIC spillway_config spillway_ledger spillway_net)
add_folder(writer PUBLIC spillway_queue spillway_upstream)
add_folder(database PUBLIC spillway_writer)
add_folder(watch PUBLIC spillway_net spillway_protocol)
add_folder(ingest PUBLIC spillway_database spillway_watch PRIVATE PkgConfig::libsystemd)
add_folder(admin PUBLIC spillway_ingest PRIVATE PkgConfig::cpp-httplib)
add_folder(app PUBLIC spillway_admin PRIVATE PkgConfig::libsystemd)

# Most of what it hashes is a few bytes long, for which a call costs more than the hash.
target_compile_definitions(spillway_protocol PRIVATE XXH_INLINE_ALL)
# It includes itself for each instruction set.
set_source_files_properties(protocol/mark_lines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Unoptimised, it would take three quarters of the time of the tests under a sanitizer.
target_compile_options(spillway_protocol PRIVATE $<$<CONFIG:Sanitize>:-O1>)
set_target_properties(spillway_protocol PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

find_package(CLI11 REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_library(spillway_cli OBJECT ${commands})
target_link_libraries(spillway_cli PUBLIC spillway_app PRIVATE CLI11::CLI11 PkgConfig::smartcols)
use_precompiled_headers(spillway_cli)
add_executable(spillway)
target_link_libraries(spillway PRIVATE spillway_cli)

# It is linked a second time to be installed. Otherwise CMake would pad the library path of the first with an empty
# entry, which makes it load libraries from the current directory.
add_executable(installed_spillway)
target_link_libraries(installed_spillway PRIVATE spillway_cli)
set_target_properties(installed_spillway PROPERTIES
  OUTPUT_NAME spillway RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/installed
  INSTALL_RPATH $ORIGIN/../lib/spillway BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(spillway installed_spillway)
install(TARGETS installed_spillway COMPONENT program)
