// What backlogs cost in threads, descriptors and memory.

#include <fmt/format.h>

#include <thread>

#include "bench/load.hpp"
#include "bench/machine.hpp"
#include "bench/paced_server.hpp"
#include "bench/peak.hpp"
#include "bench/studies.hpp"

namespace spillway::bench {
namespace {

std::string template_configuration(const std::string& upstream_url) {
  return fmt::format(R"(listeners:
  - listen: http://127.0.0.1:0
connections:
  main: {{url: "{}"}}
max_databases: 1000
databases:
  "*": {{connection: main}}
)",
                     upstream_url);
}

// A 503 is allowed, if it ends by itself.
void post_patiently(const std::string& address, const std::string& database, const std::string& body) {
  for (const auto may_retry = lasting(5s);; std::this_thread::sleep_for(10ms)) {
    const test::Response response = test::http_call("POST", address, "/write?db=" + database, body);
    if (response.status == 204) return;
    if (response.status != 503 || !may_retry()) {
      throw std::runtime_error(fmt::format("{} got {} {}", database, response.status, response.body));
    }
  }
}

Figures fill_and_drain(const Corpus& host, std::size_t databases, std::uint64_t bytes, const Build& build) {
  LineStream stream(host, std::min<std::uint64_t>(256 << 10, build.settings.scaled(bytes) / databases));
  PacedServer server(stream, at_once);
  Spillway relay(build, template_configuration(server.url()),
                 {.wrapper = test::after_shell("ulimit -n 1024")});
  const pid_t process = relay.pid();
  Peak threads([process] { return usage(process).threads; });
  Peak descriptors([process] { return open_descriptors(process); });
  Peak anonymous([process] { return usage(process).anonymous_mebibytes; });

  const auto start = Clock::now();
  for (std::size_t turn = 0; turn < databases || stream.taken().bytes < build.settings.scaled(bytes);
       ++turn) {
    post_patiently(relay.address(), database_name(turn % databases), std::string(stream.next()));
  }
  const auto filled = Clock::now();
  server.start();
  server.await_lines(stream.taken().lines);
  const auto drained = Clock::now();

  std::this_thread::sleep_for(4s);  // Past the timers that the last lines started.
  const double idle_cpu = watch_cpu(process, 3s * build.settings.scale);
  return {threads.finish(),
          descriptors.finish(),
          anonymous.finish(),
          static_cast<double>(relay.process().peak_memory()) / (1 << 20),
          Seconds(filled - start).count(),
          Seconds(drained - filled).count(),
          idle_cpu};
}

}  // namespace

std::vector<Study> database_studies(const Corpus& host) {
  const auto row = [&host](std::string name, std::size_t databases, std::uint64_t mebibytes) {
    return build_row(std::move(name),
                     std::bind_front(fill_and_drain, std::cref(host), databases, mebibytes << 20));
  };
  return {{"Backlogs that fill and drain under a limit of 1,024 descriptors: peaks",
           {"Threads", "Descriptors", "Anon MiB", "Resident MiB", "Fill, s", "Drain, s", "% of a core after"},
           Schedule::once,
           {row("backlog-1-database", 1, 256), row("backlog-1000-databases", 1000, 512)}}};
}

}  // namespace spillway::bench
