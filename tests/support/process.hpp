#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/wait.hpp"

namespace spillway::test {

using Command = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct ProcessOptions {
  /// Of the parent's variables the child gets only PATH and the sanitizers' options.
  Environment environment;
  std::string input;
  /// Stands before the command, and must `exec` it.
  Command wrapper;
  /// A descriptor that the child gets as its number 3.
  std::optional<int> passed_descriptor;
};

/// A wrapper that runs `script` first: "umask 077", "ulimit -n 64".
Command after_shell(const std::string& script);

/// The same, as root in a new mount namespace: `script` may mount, and nobody else sees it.
Command after_private_mounts(const std::string& script);

/// A wrapper that gives the command a terminal. All that it prints there becomes its output.
Command on_terminal();

struct Finished {
  int exit_code = 0;
  std::string output;
  std::string errors;
};

/// A child with its output captured. It dies with this object, or with the thread that started it.
class Process {
 public:
  explicit Process(const Command& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  /// The exit code, or 128 plus the signal that ended it.
  int wait(std::chrono::milliseconds limit = patience);

  std::string output() const { return read_file(streams_ / "stdout"); }
  std::string errors() const { return read_file(streams_ / "stderr"); }
  /// The most resident memory it has had so far, in bytes.
  std::size_t peak_memory() const { return proc_number("status", "VmHWM:") * 1024; }
  std::size_t anonymous_memory() const { return proc_number("status", "RssAnon:") * 1024; }
  /// From files and sockets alike.
  std::size_t bytes_read() const { return proc_number("io", "rchar:"); }
  /// An entry of its directory in /proc. Below "root" are the files as it sees them.
  std::string proc_path(const std::string& name) const {
    return "/proc/" + std::to_string(pid_) + "/" + name;
  }

 private:
  std::size_t proc_number(const std::string& file, std::string_view label) const;

  TempDirectory streams_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
};

Finished run(const Command& command, const ProcessOptions& options = {});

/// Returns the output, and throws unless the exit code is 0.
std::string run_checked(const Command& command, const ProcessOptions& options = {});

/// `$SPILLWAY_BINARY`, else `spillway` beside the running program.
std::string spillway_binary();

/// A program such as `influxd` in `$SPILLWAY_SERVERS`, else where `./dev` unpacks it.
std::string server_binary(const std::string& name);

}  // namespace spillway::test
