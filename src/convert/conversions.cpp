#include "convert/conversions.h"

#include <algorithm>
#include <map>

#include "core/error.h"

namespace tutti::convert {

std::vector<Conversion> plan_outputs(const std::vector<std::string>& inputs, Lister list,
                                     const std::string& out, Outputs outputs,
                                     const std::string& extension) {
  std::vector<data::ListedFile> files;
  bool to_folder = out.ends_with('/') || is_directory(Path(out));
  for (const std::string& input : inputs) {
    to_folder = to_folder || is_directory(Path(input));
    std::ranges::move(list(input), std::back_inserter(files));
  }
  if (!to_folder && files.size() > 1) {
    throw InputError("--out {} is one file, but there are {} inputs; end it in / for a folder", out,
                     files.size());
  }

  for (const data::ListedFile& file : files) outputs.protect(file.path);

  std::vector<Conversion> conversions;
  std::map<Path, std::string> sources;
  for (const data::ListedFile& file : files) {
    const Path output = to_folder
                            ? Path(out) / (extension.empty() ? file.name : file.stem() + extension)
                            : Path(out);

    if (const auto [earlier, fresh] = sources.emplace(output, file.path); !fresh) {
      throw InputError("{} and {} would both be written to {}; give them separately",
                       earlier->second, file.path, output.string());
    }
    conversions.push_back({file.path, outputs.claim(output)});
  }
  return conversions;
}

}  // namespace tutti::convert
