#include "base/log.hpp"

#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/sinks/sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "base/json.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_waiting_lines = 2048;
constexpr Millis reader_patience = 100ms;

bool stderr_is_journal() {
  struct stat status{};
  return ::fstat(STDERR_FILENO, &status) == 0 &&
         environment("JOURNAL_STREAM") == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

int journal_priority(spdlog::level::level_enum level) {
  if (level >= spdlog::level::err) return LOG_ERR;
  if (level == spdlog::level::warn) return LOG_WARNING;
  return level == spdlog::level::info ? LOG_INFO : LOG_DEBUG;
}

// Unlike spdlog's own sinks it holds no lock while it writes, so a stopped reader cannot hold up a reload.
class StderrSink final : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& entry) override {
    const std::string line = format_line(entry);
    for (std::string_view rest = line; !rest.empty();) {
      const auto count = TEMP_FAILURE_RETRY(::write(STDERR_FILENO, rest.data(), rest.size()));
      if (count < 0) {
        ++failed_writes;
        return;
      }
      rest.remove_prefix(count);
    }
  }
  void flush() override { ++flushes; }
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

  std::atomic<LogFormat> format = LogFormat::text;
  std::atomic<std::uint64_t> failed_writes = 0;
  std::atomic<std::uint64_t> flushes = 0;

 private:
  std::string format_line(const spdlog::details::log_msg& entry) const {
    const std::string_view message(entry.payload.data(), entry.payload.size());
    const std::string_view level = spdlog::level::to_string_view(entry.level).data();
    std::string line = journal_ ? fmt::format("<{}>", journal_priority(entry.level)) : "";
    if (format == LogFormat::json) {
      line += to_text({{"time", iso8601(entry.time)}, {"level", level}, {"message", message}});
    } else {
      // The journal keeps the time and the level itself.
      if (!journal_) line += fmt::format("{} {} ", iso8601(entry.time), level);
      line += printable(message);
    }
    return line += '\n';
  }

  const bool journal_ = stderr_is_journal();
};

struct Log {
  std::shared_ptr<StderrSink> sink = std::make_shared<StderrSink>();
  std::shared_ptr<spdlog::details::thread_pool> background;
};

// Never destroyed: that would wait for the thread, and so for the reader.
Log& the_log() {
  static Log& log = *new Log;
  return log;
}

bool stderr_has_room() {
  pollfd watched{.fd = STDERR_FILENO, .events = POLLOUT};
  return ::poll(&watched, 1, static_cast<int>(reader_patience.count())) != 0;
}

}  // namespace

void start_log() {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("spillway", the_log().sink));
}

void configure_log(spdlog::level::level_enum level, LogFormat format) {
  spdlog::default_logger_raw()->set_level(level);
  the_log().sink->format = format;
}

void move_log_to_background() {
  Log& log = the_log();
  log.background = std::make_shared<spdlog::details::thread_pool>(
      max_waiting_lines, 1, [] { ::pthread_setname_np(::pthread_self(), "log"); });
  spdlog::set_default_logger(std::make_shared<spdlog::async_logger>(
      "spillway", log.sink, log.background, spdlog::async_overflow_policy::overrun_oldest));
}

std::uint64_t log_lines_dropped() {
  const Log& log = the_log();
  return log.sink->failed_writes + (log.background ? log.background->overrun_counter() : 0);
}

// A flush takes its turn behind the lines that wait.
void drain_log(Instant deadline) {
  const StderrSink& sink = *the_log().sink;
  const std::uint64_t before = sink.flushes;
  spdlog::default_logger_raw()->flush();
  while (sink.flushes == before && Clock::now() < deadline && stderr_has_room()) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace spillway
