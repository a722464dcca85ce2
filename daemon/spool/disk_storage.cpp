#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/posix.hpp"
#include "spool/storage.hpp"

namespace spillway {
namespace {

namespace fs = std::filesystem;

class DiskFile final : public File {
 public:
  DiskFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto count = TEMP_FAILURE_RETRY(
          ::pread(file_.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
      if (count < 0) throw_errno("cannot read", path_);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const auto count =
          TEMP_FAILURE_RETRY(::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
      if (count < 0) throw_errno("cannot write", path_);
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void truncate(std::uint64_t size) override {
    if (::ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throw_errno("cannot truncate", path_);
  }

  void sync() override {
    if (::fdatasync(file_.get()) != 0) throw_errno("cannot sync", path_);
  }

 private:
  Descriptor file_;
  std::string path_;
};

void sync_directory(const fs::path& path) {
  if (::fsync(open_file(path, O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("cannot sync", path.native());
}

// Each new directory is private, and is durable before anything is promised about what it holds.
void make_directories(const fs::path& path) {
  if (fs::exists(path)) return;
  make_directories(path.parent_path());
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno("cannot create", path.native());
  sync_directory(path.parent_path());
}

class DiskStorage final : public Storage {
 public:
  explicit DiskStorage(const fs::path& directory) : directory_(fs::absolute(directory)) {}

  std::vector<Entry> list() override {
    std::vector<Entry> entries;
    if (!fs::exists(directory_)) return entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory_)) {
      std::error_code not_a_file;
      const std::uint64_t bytes = entry.file_size(not_a_file);
      if (!not_a_file) entries.push_back({entry.path().filename(), bytes});
    }
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
  }

  std::unique_ptr<File> open(const std::string& name, Access access) override {
    std::string path = directory_.native() + '/' + name;
    Descriptor file(::open(path.c_str(), (access == Access::read ? O_RDONLY : O_RDWR) | O_CLOEXEC));
    if (!file) {
      if (errno != ENOENT) throw_errno("cannot open", path);
      if (access != Access::write) return nullptr;
      make_directories(directory_);
      file = open_file(path, O_RDWR | O_CREAT);
    }
    return std::make_unique<DiskFile>(std::move(file), std::move(path));
  }

  void rename(const std::string& from, const std::string& to) override {
    fs::rename(directory_ / from, directory_ / to);
  }
  void remove(const std::string& name) override { fs::remove(directory_ / name); }
  void sync() override {
    if (fs::exists(directory_)) sync_directory(directory_);
  }

  Space space() override {
    // The directory may not have been made yet.
    for (fs::path path = directory_;; path = path.parent_path()) {
      std::error_code error;
      const fs::space_info space = fs::space(path, error);
      if (!error) return space.capacity > 0 ? Space{space.available, space.capacity} : Space{};
      if (error != std::errc::no_such_file_or_directory || !path.has_relative_path()) return {};
    }
  }

 private:
  fs::path directory_;
};

}  // namespace

std::unique_ptr<Storage> disk_storage(const fs::path& directory) {
  return std::make_unique<DiskStorage>(directory);
}

}  // namespace spillway
