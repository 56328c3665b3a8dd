#include "device/stream.h"

#include "core/error.h"

namespace tutti {

void Stream::compare_stfts(const StftComparison& /*work*/) {
  throw Error("only the CPU compares STFTs in one sweep");
}

}  // namespace tutti
