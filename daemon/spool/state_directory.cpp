#include "spool/state_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/url/pct_string_view.hpp>
#include <climits>
#include <set>

#include "base/text.hpp"
#include "spool/recovery.hpp"

namespace spillway {
namespace {

namespace fs = std::filesystem;

constexpr const char* spools = "spool";
constexpr const char* dead_letters = "dead";
constexpr const char* template_marker = "from-template";

std::string file_name(std::string_view database) {
  const std::string name = percent_encode(database);
  return name.starts_with('.') ? "%2E" + name.substr(1) : name;
}

}  // namespace

void StateDirectory::lock() {
  disk_storage(root_)->open("lock", Storage::Access::write);
  if (::access(root_.c_str(), W_OK) != 0) throw_errno("cannot write to", root_.native());
  Descriptor file = open_file(root_ / "lock", O_RDWR);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    lock_ = std::move(file);
  } else if (errno == EWOULDBLOCK) {
    throw std::runtime_error(fmt::format(
        "the state directory {} is in use by another spillway. Stop that one, or set another state_directory",
        root_.native()));
  } else {
    throw_errno("cannot lock", root_.native());
  }
}

bool StateDirectory::fits_in_a_path(std::string_view database) {
  return !database.empty() && file_name(database).size() <= NAME_MAX;
}

fs::path StateDirectory::spool_of(std::string_view database) const {
  return root_ / spools / file_name(database);
}

fs::path StateDirectory::dead_letters_of(std::string_view database) const {
  return root_ / dead_letters / file_name(database);
}

std::vector<std::string> StateDirectory::databases() const {
  std::set<std::string> names;
  for (const fs::path& parent : {root_ / spools, root_ / dead_letters}) {
    if (!fs::exists(parent)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
      const std::string encoded = entry.path().filename();
      const auto name = boost::urls::make_pct_string_view(encoded);
      if (entry.is_directory() && name && file_name(name->decode()) == encoded) names.insert(name->decode());
    }
  }
  return {names.begin(), names.end()};
}

bool StateDirectory::holds_waiting_lines(std::string_view database) const {
  try {
    const Position position = recover(*disk_storage(spool_of(database))).position;
    return position.tail > position.committed;
  } catch (const std::runtime_error&) {
    return true;
  }
}

bool StateDirectory::holds_lines(std::string_view database) const {
  return holds_waiting_lines(database) || !disk_storage(dead_letters_of(database))->list().empty();
}

std::optional<std::string> StateDirectory::template_policy(std::string_view database) const {
  const std::string text = read_whole(*disk_storage(spool_of(database)), template_marker);
  return text.ends_with('\n') ? std::optional(text.substr(0, text.size() - 1)) : std::nullopt;
}

void StateDirectory::set_template_policy(std::string_view database,
                                         const std::optional<std::string>& policy) const {
  if (policy == template_policy(database)) return;
  const auto storage = disk_storage(spool_of(database));
  storage->remove(template_marker);
  if (!policy) return;
  const auto file = storage->open(template_marker, Storage::Access::write);
  file->write(0, *policy + '\n');
  file->sync();
}

}  // namespace spillway
