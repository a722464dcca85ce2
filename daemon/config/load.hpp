#pragma once

#include <stdexcept>

#include "config/config.hpp"

namespace spillway {

// Its message has one fault to a line, as "file:line: key: cause".
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ConfigText {
  std::string name;
  std::string yaml;
  std::filesystem::path directory;
};

// With an empty path: /etc/spillway/spillway.yaml if it exists, else the built-in configuration.
ConfigText find_config(const std::filesystem::path& path);

Config parse_config(const ConfigText& text);

// Ignores the other keys, so that it needs none of the daemon's secrets or variables.
Whereabouts parse_whereabouts(const ConfigText& text);

}  // namespace spillway
