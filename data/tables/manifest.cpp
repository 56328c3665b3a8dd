#include "data/tables/manifest.h"

#include <algorithm>
#include <unordered_set>

#include "core/text.h"
#include "data/corpus/diagnostics.h"
#include "data/tables/json_rows.h"
#include "data/tables/listing_text.h"
#include "data/tables/segment_columns.h"

namespace tutti::data {
namespace {

WantedColumn column_of(const Source& source) {
  return path_column("column, in an entry { path = ..., column = ... },", source.column);
}

class ManifestRows {
 public:
  ManifestRows(const Source& source, WantedColumn column)
      : source_(source), column_(std::move(column)) {}

  void take_header(const Cells& header) {
    if (!header.empty() && header == header_) return;
    path_place_ = column_.place_in(header);
    id_places_ = WantedColumn{"", {"id"}}.places_in(header);
    if (source_.segments) segments_.take_header(header);
    header_ = header;
  }

  void take_row(const Cells& row) {
    const std::string& path = filled_cell(header_, row, path_place_);
    if (path == kNestedCell) {
      throw InputError(R"("{}" holds a list or an object, not one path)", header_[path_place_]);
    }
    ListedFile file{.path = written_path(path), .row = std::ssize(files_) + 1};
    if (source_.segments) file.segment = segments_.take_row(row);
    if (!id_places_.empty()) file.name = row[id_places_.front()];
    files_.push_back(std::move(file));
  }

  std::vector<ListedFile> finish() {
    try {
      segments_.finish(files_, source_.time_unit);
    } catch (const InputError& error) {
      throw InputError("{}: {}", source_.path, error.what());
    }
    if (!ids_name_segments()) {
      for (ListedFile& file : files_) file.name.clear();
    }
    return std::move(files_);
  }

 private:
  /// An id may also be that of a speaker, or of the whole recording.
  bool ids_name_segments() const {
    std::unordered_set<std::string_view> seen;
    return std::ranges::all_of(files_, [&](const ListedFile& file) {
      return file.segment && is_usable_id(file.name) && seen.insert(file.name).second;
    });
  }

  const Source& source_;
  WantedColumn column_;
  Cells header_;
  Index path_place_ = 0;
  std::vector<Index> id_places_;
  SegmentColumns segments_;
  std::vector<ListedFile> files_;
};

}  // namespace

std::vector<ListedFile> read_csv_manifest(const Source& source) {
  const WantedColumn column = column_of(source);
  ManifestRows rows(source, column);
  std::vector<std::string> problems;
  read_rows(
      source.path, {&column, 1}, [&](const Cells& header) { rows.take_header(header); },
      [&](const Cells& row) { rows.take_row(row); }, problems);
  refuse_problems(problems);
  return rows.finish();
}

std::vector<ListedFile> read_json_manifest(const Source& source, std::string_view text) {
  WantedColumn column = column_of(source);
  if (source.column.empty()) column.names.emplace_back("audio_filepath");
  ManifestRows rows(source, std::move(column));
  read_json_rows(text, source.path, [&](const Cells& header, const Cells& row) {
    rows.take_header(header);
    rows.take_row(row);
  });
  return rows.finish();
}

bool is_usable_id(const std::string& id) {
  const std::string parts = "/" + id + "/";
  return is_utf8(id) && id.find('\0') == std::string::npos &&
         std::ranges::none_of(std::array{"//", "/./", "/../"}, [&](const char* part) {
           return parts.find(part) != std::string::npos;
         });
}

}  // namespace tutti::data
