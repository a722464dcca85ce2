// What waiting lines take on disk, and what a light load writes to it.

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "bench/load.hpp"
#include "bench/machine.hpp"
#include "bench/paced_server.hpp"
#include "bench/studies.hpp"

namespace spillway::bench {
namespace {

// The relay may go on compressing after the last line has come.
double settled_bytes_on_disk(const std::string& directory) {
  double before = 0;
  double bytes = bytes_on_disk(directory);
  while (bytes != before) {
    std::this_thread::sleep_for(3s);
    before = std::exchange(bytes, bytes_on_disk(directory));
  }
  return bytes;
}

// Each request is answered before the next, so that the relay cannot gather them.
Figures measure_backlog(const Corpus& host, std::size_t request_bytes, std::uint64_t lines,
                        const Build& build) {
  LineStream stream(host, request_bytes);
  const PacedServer never_started(stream, at_once);
  const Spillway relay(
      build, default_configuration(never_started.url(), "spool: {fsync: interval}", Transport::http));
  const auto socket = test::Socket::connect(relay.address());
  while (stream.taken().lines < build.settings.scaled(lines)) post(socket, database_name(0), stream.next());

  const double stored = settled_bytes_on_disk(relay.state_directory());
  const auto text = static_cast<double>(stream.taken().bytes);
  const auto count = static_cast<double>(stream.taken().lines);
  return {text / count, stored / count, text / stored};
}

// The file in memory to which count_syncs.cpp writes.
class SyncCounter {
 public:
  SyncCounter() {
    if (file_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  SyncCounter(const SyncCounter&) = delete;
  SyncCounter& operator=(const SyncCounter&) = delete;
  ~SyncCounter() { ::close(file_); }

  test::ProcessOptions options() const {
    return {.environment = {{"LD_PRELOAD", built_file("libcount_syncs.so")}}, .passed_descriptor = file_};
  }
  double count() const { return static_cast<double>(::lseek(file_, 0, SEEK_END)); }

 private:
  int file_ = ::memfd_create("syncs", 0);
};

Figures measure_trickle(const Corpus& host, double lines_a_second, Seconds time, const Build& build) {
  LineStream stream(host, 0);
  PacedServer server(stream, at_once);
  server.start();
  const SyncCounter syncs;
  Spillway relay(build, default_configuration(server.url()), syncs.options());
  const auto socket = test::Socket::connect(relay.address());
  const auto send_for = [&](Seconds period) {
    send_steadily(lines_a_second, lasting(period), [&](std::uint64_t) { socket.send(stream.next()); });
  };

  send_for(2s);  // The first lines create the files.
  const auto start = Clock::now();
  const Seconds cpu_before = cpu_time(relay.pid());
  const double syncs_before = syncs.count();
  const double written_before = bytes_written_to_disk(relay.pid());
  send_for(time * build.settings.scale);
  const Seconds elapsed = Clock::now() - start;
  Figures figures{100 * ((cpu_time(relay.pid()) - cpu_before) / elapsed),
                  (syncs.count() - syncs_before) / elapsed.count(),
                  (bytes_written_to_disk(relay.pid()) - written_before) / (lines_a_second * elapsed.count())};
  server.await_lines(stream.taken().lines);
  return figures;
}

}  // namespace

std::vector<Study> disk_studies(const Corpus& host) {
  return {
      {"Host lines that wait",
       {"Bytes of text", "Bytes on disk", "Times smaller"},
       Schedule::side_by_side,
       {build_row("waiting-in-bulk", std::bind_front(measure_backlog, std::cref(host), 1 << 20, 500'000)),
        build_row("waiting-line-by-line", std::bind_front(measure_backlog, std::cref(host), 0, 100'000))}},
      {"A line to a write, with a healthy server",
       {"% of a core", "Syncs/s", "Bytes written to disk for each line"},
       Schedule::side_by_side,
       {build_row("trickle-1", std::bind_front(measure_trickle, std::cref(host), 1, 20s)),
        build_row("trickle-1000", std::bind_front(measure_trickle, std::cref(host), 1000, 10s))}}};
}

}  // namespace spillway::bench
