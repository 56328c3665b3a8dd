// Muon (Jordan et al., 2024): each weight matrix moves along its orthogonalised momentum. All other
// parameters are AdamW's.
#pragma once

#include "optim/optimizer.h"

namespace tutti::optim {

std::unique_ptr<UpdateRule> make_muon(const recipe::Table& table);

}  // namespace tutti::optim
