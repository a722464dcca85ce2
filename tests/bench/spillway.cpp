#include "bench/spillway.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/machine.hpp"

namespace spillway::bench {
namespace {

// simdjson and glibc have switches of their own. Highway and ISA-L have none: see avx2_alone.cpp.
void hold_to_avx2(test::Environment& environment) {
  environment["SIMDJSON_FORCE_IMPLEMENTATION"] = "haswell";
  environment["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD";
  environment["LD_PRELOAD"] += " " + built_file("libavx2_alone.so");
}

test::ProcessOptions options_for(const Build& build, test::ProcessOptions options) {
  if (build.settings.avx2_alone) hold_to_avx2(options.environment);
  // The second puts this build in the place of the binary that test::Daemon names.
  for (const test::Command& wrapper :
       {build.settings.pinning(), test::Command{"sh", "-c", R"(shift; exec "$0" "$@")", build.binary}}) {
    options.wrapper.insert(options.wrapper.end(), wrapper.begin(), wrapper.end());
  }
  return options;
}

}  // namespace

bool Build::accepts(const std::string& yaml) const {
  const test::Daemon daemon(test::Daemon::NotStarted{}, yaml, options_for(*this, {}));
  return daemon.command({"check"}).exit_code == 0;
}

std::string default_configuration(const std::string& upstream_url, const std::string& database,
                                  Transport transport) {
  return fmt::format(R"(listeners:
  - listen: {}://127.0.0.1:0
connections:
  main: {{url: "{}"}}
databases:
  {}: {{connection: main, {}}}
)",
                     scheme(transport), upstream_url, database_name(0), database);
}

test::Socket begin_watching(const std::string& admin_address, const std::string& target) {
  test::Socket socket = test::Socket::connect(admin_address);
  socket.send(fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", target));
  return socket;
}

Spillway::Spillway(const Build& build, const std::string& yaml, test::ProcessOptions options)
    : daemon_(yaml, options_for(build, std::move(options))) {}

Spillway::~Spillway() noexcept {
  try {
    daemon_.kill();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
}

double Spillway::counter(const std::string& path) const {
  const test::Json database = daemon_.stats()["databases"][database_name(0)];
  return database.has(path) ? static_cast<double>(database[path].number()) : NAN;
}

}  // namespace spillway::bench
