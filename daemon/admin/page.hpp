#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

// The status page, whose files are built into the binary.
namespace spillway {

struct PageFile {
  std::string_view content_type;
  std::string_view content;
};

// The page is at /, and its other files are at /page/NAME.
std::optional<PageFile> page_file_at(std::string_view path);

// Every answer has these, because a browser can be sent to any of them, and many hold the text of lines. They
// let the page load its own files and call its own daemon, and let no string become markup or code.
inline constexpr auto browser_headers = std::to_array<std::pair<const char*, const char*>>({
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
     "trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
});

}  // namespace spillway
