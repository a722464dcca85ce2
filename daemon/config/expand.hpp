#pragma once

#include <string>
#include <string_view>

namespace spillway {

// Replaces ${NAME} and ${NAME:-default} from the environment; $${ stands for ${. What is put in is not
// expanded again. Throws std::runtime_error, which repeats nothing of the text but a variable's name.
std::string expand_variables(std::string_view text);

}  // namespace spillway
