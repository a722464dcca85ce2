#pragma once

#include "config/config.hpp"
#include "config/section.hpp"

// Every key of the file, with its check. The defaults stand in config.hpp.
namespace spillway {

void read_whereabouts(Section& root, Whereabouts& where);
void read_config(Section& root, Config& config);

// The two halves of read_config(). The second refers to the databases of the first.
void read_outputs(Section& root, Config& config);
void read_inputs(Section& root, Config& config);

// The `tls` mapping of a connection or a listener.
void read_tls(Section& section, TlsConfig& tls);

// Makes the path of a Unix socket absolute.
Kind<Address> address(const Section& section);

}  // namespace spillway
