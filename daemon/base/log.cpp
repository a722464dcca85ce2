#include "base/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace spillway {
namespace {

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

class Formatter final : public spdlog::formatter {
 public:
  explicit Formatter(LogFormat format) : format_(format) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string_view message(entry.payload.data(), entry.payload.size());
    const std::string_view level = spdlog::level::to_string_view(entry.level).data();
    std::string line = journal_ ? fmt::format("<{}>", journal_priority(entry.level)) : "";
    if (format_ == LogFormat::json) {
      line += to_text({{"time", iso8601(entry.time)}, {"level", level}, {"message", message}});
    } else {
      // The journal keeps the time and the level itself.
      if (!journal_) line += fmt::format("{} {} ", iso8601(entry.time), level);
      line += printable(message);
    }
    out.append(line += '\n');
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(format_); }

 private:
  LogFormat format_;
  bool journal_ = stderr_is_journal();
};

}  // namespace

void start_log() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("spillway", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  configure_log(spdlog::level::info, LogFormat::text);
}

void configure_log(spdlog::level::level_enum level, LogFormat format) {
  spdlog::default_logger()->set_level(level);
  spdlog::default_logger()->set_formatter(std::make_unique<Formatter>(format));
}

}  // namespace spillway
