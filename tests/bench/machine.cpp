#include "bench/machine.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "support/wait.hpp"

namespace spillway::bench {
namespace {

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

// What follows `label` on the first line that has it.
std::optional<std::string> text_after(const std::string& label, const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const auto at = line.find(label); at != std::string::npos) return line.substr(at + label.size());
  }
  return std::nullopt;
}

double process_figure(pid_t process, const std::string& file, const std::string& label) {
  const auto text = text_after(label, fmt::format("/proc/{}/{}", process, file));
  require(text.has_value(), "the relay has ended");
  return std::stod(*text);
}

}  // namespace

int claim_cores() {
  cpu_set_t set;
  require(::sched_getaffinity(0, sizeof set, &set) == 0, "cannot list the cores");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  require(cores.size() >= 2, "two cores are needed: one for the relay and one for the load");
  CPU_ZERO(&set);
  CPU_SET(cores[0], &set);
  require(::sched_setaffinity(0, sizeof set, &set) == 0, "cannot pin the load to a core");
  return cores[1];
}

void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  require(::setrlimit(RLIMIT_NOFILE, &limit) == 0, "cannot raise the limit on descriptors");
}

void keep_files_in(const std::string& directory) {
  struct statfs filesystem{};
  require(::statfs(directory.c_str(), &filesystem) == 0 && filesystem.f_type != TMPFS_MAGIC,
          directory + " is not on a disk; name a folder that is with --directory");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet.
  ::setenv("TMPDIR", std::filesystem::absolute(directory).c_str(), 1);
}

std::string processor_name() {
  return text_after("model name\t: ", "/proc/cpuinfo").value_or("an unnamed processor");
}

Seconds cpu_time(pid_t process) {
  clockid_t clock{};
  timespec time{};
  require(::clock_getcpuclockid(process, &clock) == 0 && ::clock_gettime(clock, &time) == 0,
          "the relay has ended");
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Usage usage(pid_t process) {
  return {.anonymous_mebibytes = process_figure(process, "status", "RssAnon:") / 1024,
          .resident_mebibytes = process_figure(process, "status", "VmRSS:") / 1024,
          .threads = process_figure(process, "status", "Threads:")};
}

double open_descriptors(pid_t process) {
  return static_cast<double>(
      std::ranges::distance(std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process))));
}

double bytes_written_to_disk(pid_t process) {
  return process_figure(process, "io", "write_bytes:");
}

double watch_cpu(pid_t process, Seconds time) {
  const Seconds before = cpu_time(process);
  std::this_thread::sleep_for(time);
  return 100 * ((cpu_time(process) - before) / time);
}

void await_rest(pid_t process) {
  test::wait_until("the relay to come to rest", [process] { return watch_cpu(process, 50ms) < 2; });
}

double bytes_on_disk(const std::string& directory) {
  double bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    struct stat file{};
    if (::stat(entry.path().c_str(), &file) == 0) bytes += static_cast<double>(file.st_blocks) * S_BLKSIZE;
  }
  return bytes;
}

std::string built_file(const std::string& name) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  require(exists(path), path.string() + " has not been built");
  return path;
}

std::optional<UdpQueue> udp_queue(const std::string& address) {
  const int port = std::stoi(address.substr(address.rfind(':') + 1));
  const auto row = text_after(fmt::format(": {:08X}:{:04X} ", htonl(INADDR_LOOPBACK), port), "/proc/net/udp");
  if (!row) return std::nullopt;
  // The peer, the state, "SEND_QUEUE:RECEIVE_QUEUE" in hexadecimal, and at the end the drops.
  std::istringstream words(*row);
  const std::vector<std::string> columns(std::istream_iterator<std::string>(words), {});
  const std::string& queues = columns.at(2);
  return UdpQueue{std::stoul(queues.substr(queues.find(':') + 1), nullptr, 16), std::stoull(columns.back())};
}

}  // namespace spillway::bench
