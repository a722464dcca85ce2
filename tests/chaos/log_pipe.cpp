#include "chaos/log_pipe.hpp"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <system_error>

namespace spillway::test::chaos {
namespace {

constexpr int pipe_bytes = 4096;

}  // namespace

LogPipe::LogPipe() {
  const std::string path = directory_ / "pipe";
  if (::mkfifo(path.c_str(), 0600) == 0) pipe_ = ::open(path.c_str(), O_RDWR | O_NONBLOCK);
  if (::fcntl(pipe_, F_SETPIPE_SZ, pipe_bytes) < 0) {
    throw std::system_error(errno, std::generic_category(), path);
  }
  reader_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms)) {
      Clock::now() < stalled_until_.load() ? fill() : drain();
    }
  });
}

LogPipe::~LogPipe() {
  reader_ = {};
  ::close(pipe_);
}

Command LogPipe::wrapper() const {
  return after_shell(fmt::format(R"sh(ln -sf "$(readlink /proc/$$/fd/2)" '{}'; exec 2>'{}')sh",
                                 directory_ / "log", directory_ / "pipe"));
}

// With NULs, which no log holds.
void LogPipe::fill() const {
  while (::write(pipe_, "", 1) == 1) {
  }
}

void LogPipe::drain() const {
  std::array<char, pipe_bytes> buffer{};
  for (ssize_t size = 0; (size = ::read(pipe_, buffer.data(), buffer.size())) > 0;) {
    std::string text(buffer.data(), size);
    std::erase(text, '\0');
    std::ofstream(directory_ / "log", std::ios::app) << text;
  }
}

}  // namespace spillway::test::chaos
