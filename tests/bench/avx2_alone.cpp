// Preloaded into spillway, so that on a processor with AVX-512 it runs the code that most servers would.
// ISA-L picks its gzip code inside the library, where nothing can reach it.

#include <hwy/targets.h>

extern "C" {

unsigned crc32_iscsi_01(unsigned char* bytes, int size, unsigned start);

// The spool's checksum, as ISA-L computes it without AVX-512.
unsigned crc32_iscsi(unsigned char* bytes, int size, unsigned start) {
  return crc32_iscsi_01(bytes, size, start);
}

// Highway gives the better targets the lower bits.
[[gnu::constructor]] void disable_wider_targets() {
  hwy::DisableTargets(HWY_AVX2 - 1);
}
}
