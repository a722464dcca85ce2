#pragma once

#include "base/json.hpp"
#include "upstream/answer.hpp"

namespace spillway {

// Finds which of `lines` an error names, by number, by quoting them or by a field, and notes them in
// `answer`.
void name_refused_lines(const ParsedJson& error, std::string_view message, std::string_view lines,
                        Answer& answer);

}  // namespace spillway
