#include "data/tables/json_rows.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/heartbeat.h"
#include "data/tables/listing_text.h"

namespace tutti::data {
namespace {

/// Hands on each row as it ends, so that no document is ever built.
class JsonRows final : public nlohmann::json::json_sax_t {
 public:
  using Take = std::function<void(const Cells&, const Cells&)>;

  /// `depth` is 1 for a row that stands alone, and 2 for one in a list or an object.
  JsonRows(Index depth, Take take) : row_depth_(depth), take_(std::move(take)) {}

  Index rows_taken() const { return rows_; }

  bool null() override { return cell(""); }
  bool boolean(bool value) override { return cell(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return cell(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return cell(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return cell(text); }
  bool string(string_t& text) override { return cell(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool key(string_t& name) override {
    if (depth_ > row_depth_) return true;
    header_.push_back(depth_ == row_depth_ ? name : "id");
    if (depth_ < row_depth_) row_.push_back(name);
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ >= row_depth_) cell(std::string(kNestedCell));
    return descend();
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ + 1 >= row_depth_) cell(std::string(kNestedCell));
    return descend();
  }

  bool end_object() override {
    if (depth_-- != row_depth_) return true;
    take_(header_, row_);
    header_.clear();
    row_.clear();
    ++rows_;
    beat();
    return true;
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr std::size_t kShown = 300;
    throw InputError("this is not JSON: {}", std::string_view(error.what()).substr(0, kShown));
  }

 private:
  bool cell(std::string text) {
    if (depth_ < row_depth_)
      throw InputError(R"(a row must be an object, such as {{"path": ...}})");
    if (depth_ == row_depth_) row_.push_back(std::move(text));
    return true;
  }

  bool descend() {
    constexpr Index kMaxDepth = 32;
    if (++depth_ > kMaxDepth) throw InputError("the row is deeper than the limit of {}", kMaxDepth);
    return true;
  }

  Index row_depth_;
  Take take_;
  Index depth_ = 0;
  Index rows_ = 0;
  Cells header_;
  Cells row_;
};

bool has_a_row_on_each_line(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  if (text.starts_with('[')) return false;
  const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  if (first.size() < text.size()) return first.find('}') != std::string_view::npos;
  // An object of objects, all on one line, ends with two braces.
  text = text.substr(0, text.rfind('}'));
  return !text.substr(0, text.find_last_not_of(kSpaces) + 1).ends_with('}');
}

}  // namespace

void read_json_rows(std::string_view text, const Path& file,
                    const std::function<void(const Cells&, const Cells&)>& take) {
  if (has_a_row_on_each_line(text)) {
    JsonRows rows(1, take);
    for_each_line(text, file,
                  [&](std::string_view line) { nlohmann::json::sax_parse(line, &rows); });
    return;
  }
  JsonRows rows(2, take);
  try {
    nlohmann::json::sax_parse(text, &rows);
  } catch (const InputError& error) {
    throw InputError("{}, row {}: {}", file.string(), rows.rows_taken() + 1, error.what());
  }
}

}  // namespace tutti::data
