// Demucs for speech enhancement (Défossez, Synnaeve and Adi, 2020).
#pragma once

#include "models/architecture.h"

namespace tutti {

std::unique_ptr<Architecture> make_demucs(const Table& table);

}  // namespace tutti
