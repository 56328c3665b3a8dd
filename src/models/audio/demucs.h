// Demucs for speech enhancement (Défossez, Synnaeve and Adi, 2020).
#pragma once

#include "models/architecture.h"

namespace tutti::models {

std::unique_ptr<Architecture> make_demucs(const recipe::Table& table);

}  // namespace tutti::models
