#pragma once

#include <optional>

#include "spool/storage.hpp"

// A file whose first line is the checksum of the rest. Failures are thrown as std::system_error.
namespace spillway {

// Replaces the file in one step, and makes that durable.
void write_checked(Storage& storage, const std::string& name, std::string_view text);

// Nothing if the file is missing or damaged.
std::optional<std::string> read_checked(Storage& storage, const std::string& name);

}  // namespace spillway
