#include "admin/page.hpp"

#include <cassert>

#include "base/text.hpp"
#include "generated/page_files.hpp"

namespace spillway {
namespace {

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  assert(name.ends_with(".svg"));
  return "image/svg+xml";
}

}  // namespace

std::optional<PageFile> page_file_at(std::string_view path) {
  if (path == "/") path = "/page/index.html";
  if (!skip_prefix(path, "/page/")) return std::nullopt;
  const std::optional<std::string_view> content = value_named(page_files, path);
  if (!content) return std::nullopt;
  return PageFile{content_type_of(path), *content};
}

}  // namespace spillway
