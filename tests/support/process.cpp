#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace spillway::test {
namespace {

constexpr int killed_by_signal = 128;
constexpr int cannot_execute = 127;

std::vector<std::string> assignments(Environment environment) {
  for (const char* name : {"PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name)) environment.try_emplace(name, value);
  }
  std::vector<std::string> result;
  for (const auto& [name, value] : environment) result.emplace_back(name).append("=").append(value);
  return result;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

std::string existing(const std::filesystem::path& program, const std::string& way_out) {
  if (!exists(program)) throw std::runtime_error(program.string() + " is missing; " + way_out);
  return absolute(program);
}

}  // namespace

Command after_shell(const std::string& script) {
  return {"sh", "-ec", script + "\nexec \"$@\"", "sh"};
}

Command after_private_mounts(const std::string& script) {
  // A chroot allows no user namespace, and its root may not be a mount point.
  Command wrapper = after_shell("if mountpoint -q /; then mount --make-rprivate /; fi\n" + script);
  if (::geteuid() != 0) wrapper.insert(wrapper.begin(), "--map-root-user");
  wrapper.insert(wrapper.begin(), {"unshare", "--mount", "--propagation=unchanged"});
  return wrapper;
}

Command on_terminal() {
  return {"bash", "-c", R"(exec script --quiet --return --flush --command "exec ${*@Q}" /dev/null)", "bash"};
}

Process::Process(const Command& command, const ProcessOptions& options) {
  // The parent may have threads, so all that allocates is done before the fork.
  Command words = options.wrapper;
  words.append_range(command);
  auto variables = assignments(options.environment);
  const auto argv = c_strings(words);
  const auto envp = c_strings(variables);
  const std::array streams{streams_ / "stdin", streams_ / "stdout", streams_ / "stderr"};
  write_file(streams[STDIN_FILENO], options.input);
  write_file(streams[STDOUT_FILENO], "");
  write_file(streams[STDERR_FILENO], "");

  pid_ = ::fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);  // An ignored signal would stay ignored, and hide a child's fault.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int file = ::open(streams[stream].c_str(), O_RDWR | O_APPEND);
    if (file < 0 || ::dup2(file, stream) < 0) ::_exit(cannot_execute);
  }
  int first_unused = STDERR_FILENO + 1;
  if (options.passed_descriptor) ::dup2(*options.passed_descriptor, first_unused++);
  ::closefrom(first_unused);
  ::execvpe(argv[0], argv.data(), envp.data());
  ::_exit(cannot_execute);
}

Process::~Process() {
  if (!running()) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  int status = 0;
  if (!exit_code_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : killed_by_signal + WTERMSIG(status);
  }
  return !exit_code_;
}

void Process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

int Process::wait(std::chrono::milliseconds limit) {
  wait_until("a process to exit", [this] { return !running(); }, limit);
  return *exit_code_;
}

std::size_t Process::proc_number(const std::string& file, std::string_view label) const {
  const std::string text = read_file(proc_path(file));
  return std::stoul(text.substr(text.find(label) + label.size()));
}

Finished run(const Command& command, const ProcessOptions& options) {
  Process process(command, options);
  return {process.wait(), process.output(), process.errors()};
}

std::string run_checked(const Command& command, const ProcessOptions& options) {
  const auto [exit_code, output, errors] = run(command, options);
  if (exit_code == 0) return output;
  throw std::runtime_error(command[0] + " exited with " + std::to_string(exit_code) + ":\n" + output +
                           errors);
}

std::string spillway_binary() {
  const char* chosen = std::getenv("SPILLWAY_BINARY");
  const auto beside = std::filesystem::read_symlink("/proc/self/exe").replace_filename("spillway");
  return existing(chosen != nullptr ? chosen : beside, "build it, or set SPILLWAY_BINARY");
}

std::string server_binary(const std::string& name) {
  const char* chosen = std::getenv("SPILLWAY_SERVERS");
  const std::filesystem::path directory = chosen != nullptr ? chosen : SPILLWAY_SERVERS;
  return existing(directory / name, "run ./dev test, or set SPILLWAY_SERVERS");
}

}  // namespace spillway::test
