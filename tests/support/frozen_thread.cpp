#include "support/frozen_thread.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <filesystem>
#include <system_error>

namespace spillway::test {
namespace {

pid_t thread_named(const Process& process, const std::string& name) {
  for (const auto& task : std::filesystem::directory_iterator(process.proc_path("task"))) {
    if (read_file(task.path() / "comm") == name + "\n") return std::stoi(task.path().filename());
  }
  throw std::runtime_error("no thread is named " + name);
}

}  // namespace

// A signal would stop the whole process.
FrozenThread::FrozenThread(const Process& process, const std::string& name)
    : thread_(thread_named(process, name)) {
  if (::ptrace(PTRACE_SEIZE, thread_, nullptr, nullptr) != 0 ||
      ::ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr) != 0 || ::waitpid(thread_, nullptr, __WALL) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot freeze the thread " + name);
  }
}

FrozenThread::~FrozenThread() {
  ::ptrace(PTRACE_DETACH, thread_, nullptr, nullptr);
}

}  // namespace spillway::test
