add_library(test_support STATIC
  certificates.cpp daemon.cpp disk_stall.cpp fake_upstream.cpp files.cpp frozen_thread.cpp http.cpp influxdb.cpp json.cpp
  process.cpp scripted_server.cpp slow_link.cpp socket.cpp text.cpp tls_socket.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_definitions(test_support PRIVATE SPILLWAY_SERVERS="${PROJECT_SOURCE_DIR}/build/servers/usr/bin")
target_link_libraries(test_support
  PUBLIC nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads
  PRIVATE Boost::headers PkgConfig::cpp-httplib PkgConfig::libisal PkgConfig::openssl)

add_library(disk_stall MODULE disk_stall_preload.cpp)
add_dependencies(test_support disk_stall)
target_compile_definitions(test_support PRIVATE SPILLWAY_DISK_STALL="$<TARGET_FILE:disk_stall>")
