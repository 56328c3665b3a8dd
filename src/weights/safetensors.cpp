#include "weights/safetensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "weights/builtin.h"

namespace tutti::weights {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Index kLengthBytes = 8;
/// Each costs far more memory once parsed than in the file.
constexpr Index kMaxHeaderValues = Index{1} << 19;

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : fraction + 1024, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

template <class Stored, class Convert>
std::vector<float> decode(const std::string& bytes, Convert convert) {
  std::vector<float> values(bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, &bytes[i * sizeof(Stored)], sizeof(Stored));
    values[i] = static_cast<float>(convert(stored));
  }
  return values;
}

}  // namespace

std::string encode_safetensors(const std::vector<NamedTensor>& tensors, const Metadata& metadata) {
  nlohmann::json header{{"__metadata__", metadata}};
  Index size = 0;
  for (const NamedTensor& tensor : tensors) {
    const Index end = size + bytes_of<float>(std::ssize(tensor.values));
    header[tensor.name] = {
        {"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {size, end}}};
    size = end;
  }
  std::string text = header.dump();
  const Index length = round_up(std::ssize(text), 8);
  text.resize(length, ' ');

  std::string file(reinterpret_cast<const char*>(&length), kLengthBytes);
  file.reserve(kLengthBytes + length + size);
  file += text;
  for (const NamedTensor& tensor : tensors) {
    file.append(reinterpret_cast<const char*>(tensor.values.data()),
                tensor.values.size() * sizeof(float));
  }
  return file;
}

SafetensorsReader::SafetensorsReader(Path path) : path_(std::move(path)) {
  std::error_code error;
  const auto size = static_cast<Index>(
      is_builtin(path_) ? builtin_bytes(path_).size() : std::filesystem::file_size(path_, error));
  if (error == std::errc::is_a_directory) {
    throw InputError("{} is a folder; name a file, such as a run's best.safetensors",
                     path_.string());
  }
  if (error) throw InputError("cannot read {}: {}", path_.string(), error.message());
  const std::string start = read_bytes({0, kLengthBytes});
  if (start.starts_with("PK\3\4")) {
    fail(
        "it is a zip archive, as torch.save writes. With the Python package tutti-audio, make a "
        "model file of it:\n"
        R"(  tutti_audio.save_model(torch.load("weights.pt", "cpu"), "recipe.toml", "model.safetensors"))"
        "\nOr, for `tutti import`, save it with safetensors.torch.save_file");
  }
  Index length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length < 0 || length > std::max(size, kMaxHeaderBytes)) {
    fail("it does not start with a header's length");
  }
  if (length > kMaxHeaderBytes) {
    fail(fmt::format("its header has {} bytes; the limit is {}", length, kMaxHeaderBytes));
  }
  if (length > size) fail("it is cut short");
  try {
    const Index data = kLengthBytes + length;
    parse_header(read_bytes({kLengthBytes, length}), {data, size - data});
  } catch (const nlohmann::json::exception& problem) {
    fail(fmt::format("its header is damaged ({})", problem.what()));
  }
}

void SafetensorsReader::parse_header(const std::string& header, Range data) {
  const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::ranges::count_if(header, starts_value) > kMaxHeaderValues) {
    fail(fmt::format("its header has more than the limit of {} values", kMaxHeaderValues));
  }
  const auto json = nlohmann::json::parse(header);
  for (const auto& member : json.get_ref<const nlohmann::json::object_t&>()) {
    const std::string& name = member.first;
    const nlohmann::json& value = member.second;
    if (name == "__metadata__") {
      if (!value.is_null()) metadata_ = value.get<Metadata>();
      continue;
    }
    const auto counts = [&](const char* key) {
      const nlohmann::json& list = value.at(key);
      if (std::ranges::all_of(list, &nlohmann::json::is_number_unsigned)) return list.get<Shape>();
      fail(fmt::format("{} has something other than counts as its {}", name, key));
    };
    const Shape offsets = counts("data_offsets");
    if (offsets.size() != 2) fail(name + " has no place in it");
    const Index begin = offsets[0];
    const Index end = offsets[1];
    if (begin < 0 || begin > end || end > data.count) fail("it is cut short, at " + name);
    entries_[name] = {
        value.at("dtype").get<std::string>(), counts("shape"), {data.first + begin, end - begin}};
  }
}

void SafetensorsReader::check_size(const std::string& name) const {
  const std::map<std::string_view, Index> widths{{"F16", 2}, {"BF16", 2}, {"F32", 4}, {"F64", 8}};
  const Entry& entry = entries_.at(name);
  if (!widths.contains(entry.type))
    fail(fmt::format("{} is of type {}, not a float", name, entry.type));
  if (entry.place.count != element_count(entry.shape) * widths.at(entry.type)) {
    fail(fmt::format("the size of {} does not fit its shape", name));
  }
}

std::vector<float> SafetensorsReader::read(const std::string& name) const {
  check_size(name);
  const Entry& entry = entries_.at(name);
  const std::string bytes = read_bytes(entry.place);
  if (entry.type == "F32") return decode<float>(bytes, std::identity());
  if (entry.type == "F64") return decode<double>(bytes, std::identity());
  return decode<std::uint16_t>(bytes, entry.type == "F16" ? from_half : from_bfloat);
}

std::string SafetensorsReader::read_bytes(Range place) const {
  if (is_builtin(path_)) return std::string(builtin_bytes(path_).substr(place.first, place.count));
  std::ifstream file(path_, std::ios::binary);
  if (!file) fail_to_read(path_);
  std::string bytes(place.count, '\0');
  if (!file.seekg(place.first).read(bytes.data(), place.count)) fail("it is cut short");
  return bytes;
}

void SafetensorsReader::fail(std::string_view problem) const {
  throw InputError("{} is not a usable safetensors file: {}", path_.string(), problem);
}

}  // namespace tutti::weights
