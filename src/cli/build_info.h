// What the build put into the program. CMake writes the definitions.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tutti::cli {

/// "tutti 0.2.0 (GNU 12.2.0, x86-64-v3, CUDA 13.0.88)". Runs record it, and hosts compare it.
std::string build_text();

struct BuildPart {
  const char* name;
  /// With the versions that the build saw, so that nothing need be loaded to tell them.
  const char* libraries;
};

/// All but the CPU back end.
std::vector<BuildPart> build_parts();

/// The text of each file in recipes/, by its stem.
std::map<std::string, std::string> shipped_recipes();

}  // namespace tutti::cli
