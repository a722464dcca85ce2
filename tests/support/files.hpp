#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::test {

/// A new directory that is removed with all its contents. Its path is short enough for Unix sockets.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a reader never sees half of it.
void write_file(const std::filesystem::path& path, std::string_view content);

/// The files in `directory` with that extension, sorted by name.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& directory,
                                            std::string_view extension);

}  // namespace spillway::test
