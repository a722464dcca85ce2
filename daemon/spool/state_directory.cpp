#include "spool/state_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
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
constexpr const char* template_marker = "from-template";  // Holds the retention policy.
constexpr const char* owner_record = "written-for";       // Holds the connection, a space and the database.
constexpr const char* replica_marker = "replica-of";      // Holds the name that senders use.

std::string file_name(std::string_view database) {
  const std::string name = percent_encode(database);
  return name.starts_with('.') ? "%2E" + name.substr(1) : name;
}

// A file that was cut short lacks its newline, and counts as missing.
std::optional<std::string> read_line_file(Storage& storage, const char* name) {
  const std::string text = read_whole(storage, name);
  return text.ends_with('\n') ? std::optional(text.substr(0, text.size() - 1)) : std::nullopt;
}

void write_line_file(Storage& storage, const char* name, const std::optional<std::string>& line) {
  if (line == read_line_file(storage, name)) return;
  storage.remove(name);
  if (!line) return;
  const auto file = storage.open(name, Storage::Access::write);
  file->write(0, *line + '\n');
  file->sync();
}

std::string percent_decoded(std::string_view text) {
  const auto valid = boost::urls::make_pct_string_view(text);
  return valid ? valid->decode() : std::string();
}

}  // namespace

void StateDirectory::lock() {
  disk_storage(root_)->open("lock", Storage::Access::write);
  if (::access(root_.c_str(), W_OK) != 0) throw_errno("cannot write to", root_.native());
  Descriptor file = open_file(root_ / "lock", O_RDWR);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    lock_ = std::move(file);
    locked_ = true;
  } else if (errno == EWOULDBLOCK) {
    throw std::runtime_error(fmt::format(
        "the state directory {} is in use by another spillway. Stop that one, or set another state_directory",
        root_.native()));
  } else {
    throw_errno("cannot lock", root_.native());
  }
}

bool StateDirectory::lock_is_lost() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(lock_.get(), &held) == 0 &&
         (::stat((root_ / "lock").c_str(), &named) != 0 || named.st_ino != held.st_ino);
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

Directories StateDirectory::directories_of(std::string_view database) const {
  return {std::make_shared<Directory>(spool_of(database)),
          std::make_shared<Directory>(dead_letters_of(database))};
}

std::vector<std::string> StateDirectory::databases() const {
  std::set<std::string> names;
  for (const fs::path& parent : {root_ / spools, root_ / dead_letters}) {
    if (!fs::exists(parent)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
      const std::string encoded = entry.path().filename();
      std::string name = percent_decoded(encoded);
      if (entry.is_directory() && file_name(name) == encoded) names.insert(std::move(name));
    }
  }
  return {std::from_range, names};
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

SpoolOwner StateDirectory::owner_of(std::string_view database) const {
  const auto storage = disk_storage(spool_of(database));
  SpoolOwner owner{.template_policy = read_line_file(*storage, template_marker),
                   .replica_of = read_line_file(*storage, replica_marker)};
  if (const std::optional<std::string> record = read_line_file(*storage, owner_record)) {
    std::string_view rest = *record;
    owner.connection = percent_decoded(take_until(rest, ' '));
    owner.upstream_database = percent_decoded(rest);
  }
  return owner;
}

// The template's marker is written last and removed first. Without the owner's record beside it, it would let
// a template with any connection have the spool.
void StateDirectory::set_owner(std::string_view database, const SpoolOwner& owner) const {
  const auto storage = disk_storage(spool_of(database));
  if (!owner.template_policy) write_line_file(*storage, template_marker, std::nullopt);
  write_line_file(*storage, owner_record,
                  percent_encode(owner.connection.value()) + ' ' + percent_encode(owner.upstream_database));
  write_line_file(*storage, replica_marker, owner.replica_of);
  if (owner.template_policy) write_line_file(*storage, template_marker, owner.template_policy);
}

void StateDirectory::move(const Directories& files, std::string_view new_name) const {
  files.spool->move_to(spool_of(new_name));
  files.dead_letters->move_to(dead_letters_of(new_name));
}

std::string StateDirectory::set_aside(const Directories& files, std::string_view database) const {
  std::string name;
  for (int number = 1; name.empty() || fs::exists(spool_of(name)) || fs::exists(dead_letters_of(name));
       ++number) {
    name =
        fmt::format("{}.unclaimed-{}", shorten(database, 64), number);  // It must fit in a path when escaped.
  }
  // With these markers, the template would claim the spool and send it to a database of the new name.
  fs::remove(spool_of(database) / template_marker);
  fs::remove(spool_of(database) / replica_marker);
  move(files, name);
  return name;
}

void StateDirectory::remove_if_empty(std::string_view database) const {
  if (holds_lines(database)) return;
  fs::remove_all(spool_of(database));
  fs::remove_all(dead_letters_of(database));
}

}  // namespace spillway
