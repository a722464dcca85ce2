#include "base/secret.hpp"

#include <spdlog/spdlog.h>

#include <mutex>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "base/throttle.hpp"
#include "base/units.hpp"

namespace spillway {
namespace {

constexpr Millis reread_after = 100ms;

std::string usable(std::string_view text, std::string_view subject) {
  if (text.empty()) throw std::runtime_error(fmt::format("{} is empty", subject));
  if (has_control(text)) {
    throw std::runtime_error(fmt::format("{} holds a line break or another control character", subject));
  }
  return std::string(text);
}

std::string read_secret(const std::filesystem::path& path) {
  return usable(without_margins(read_file(path, 64_KiB)), path.native());
}

}  // namespace

struct Secret::State {
  std::filesystem::path path;
  std::mutex mutex;
  std::string value;
  Instant read_at;
  Throttle warning;
};

Secret Secret::literal(std::string_view value) {
  Secret secret;
  secret.state_ = std::make_shared<State>();
  secret.state_->value = usable(value, "the value");
  return secret;
}

Secret Secret::from_file(const std::filesystem::path& path) {
  Secret secret = literal(read_secret(path));
  secret.state_->path = path;
  return secret;
}

std::string Secret::reveal(Instant now) const {
  if (!state_) return {};
  const std::scoped_lock lock(state_->mutex);
  if (!state_->path.empty() && now >= state_->read_at + reread_after) {
    state_->read_at = now;
    try {
      state_->value = read_secret(state_->path);
    } catch (const std::runtime_error& error) {
      if (state_->warning.allows(now)) spdlog::warn("{}; keeping the last value", error.what());
    }
  }
  return state_->value;
}

}  // namespace spillway
