#include <fmt/ranges.h>

#include "cli/device_flags.h"
#include "convert/conversions.h"
#include "convert/predictor.h"
#include "core/ownership.h"
#include "core/terminal.h"
#include "data/image/io/image_file.h"
#include "data/tables/csv_writer.h"
#include "run/run_files.h"

namespace tutti::cli {
namespace {

class Predict final : public Command {
 public:
  CommandHelp help() const override {
    return {"predict", "Give the classes of images, or write their masks",
            "A mask is a PNG of its image's size, with 0 and 255, or with class numbers.\n\n"
            "Examples:\n  tutti predict runs/cnn photos/ --out classes.csv\n"
            "  tutti predict runs/unet photos/ --out predicted/"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", "", model_, "A model file, or a run folder for its best model");
    arguments.many("INPUT", "", inputs_, "Images, or folders of them");
    arguments.optional(
        "--out", "PATH", out_,
        "For classes, a CSV file. For masks, a PNG file or a folder that mirrors the inputs");
    devices_.declare_device(arguments);
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    const weights::SafetensorsReader model(run::model_path(model_));
    const std::shared_ptr<Device> device = devices_.open_one();
    convert::Predictor predictor(model, *device);
    const Json predictions =
        predictor.segments() ? segment(predictor) : classify(predictor, model.path());
    if (json_) {
      fmt::print(
          "{}",
          to_text({{"classes", predictor.format().classes}, {"predictions", predictions}}, 2));
    }
  }

 private:
  Json classify(convert::Predictor& predictor, const Path& model) const {
    const std::vector<std::string>& classes = predictor.format().classes;
    const Path table = out_.ends_with('/') || is_directory(Path(out_))
                           ? Path(out_) / "predictions.csv"
                           : Path(out_);
    std::vector<data::ListedFile> files;
    for (const std::string& input : inputs_)
      std::ranges::move(data::list_images(input), std::back_inserter(files));
    Outputs outputs("predict", overwrite_);
    outputs.protect(model);
    for (const std::string& input : inputs_) outputs.protect(input);
    for (const data::ListedFile& file : files) outputs.protect(file.path);
    const auto to = out_.empty() ? std::nullopt : std::optional(outputs.claim(table));

    Json predictions = Json::array();
    std::string csv = "path,class";
    for (const std::string& name : classes) csv.append(",").append(data::csv_cell(name));
    for (const data::ListedFile& file : files) {
      const std::vector<float> logits =
          predictor.logits(data::read_model_input(file.path, predictor.format()).pixels);
      const std::vector<double> shares = convert::softmax(logits);
      const auto best = std::ranges::max_element(logits) - logits.begin();
      predictions.push_back({{"path", file.path},
                             {"class", classes[best]},
                             {"probabilities", shares},
                             {"logits", logits}});
      csv += fmt::format("\n{},{},{:.6g}", data::csv_cell(file.path), data::csv_cell(classes[best]),
                         fmt::join(shares, ","));
      if (!json_ && out_.empty()) {
        fmt::print("{:.4f}  {}  {}\n", shares[best], printable(classes[best]),
                   printable(file.path));
      }
    }
    if (!to) return predictions;
    write_file(*to, csv + "\n");
    notice(fmt::format("wrote {}", table.string()));
    return predictions;
  }

  Json segment(convert::Predictor& predictor) const {
    if (out_.empty())
      throw InputError("{} gives masks; say where to write them with --out", model_);
    Json predictions = Json::array();
    const std::vector<convert::Conversion> conversions =
        convert::plan_outputs(inputs_, data::list_images, out_, {"predict", overwrite_}, ".png");
    for (const auto& [input, output] : conversions) {
      if (output.path.extension() != ".png") {
        throw InputError("--out {}: masks are PNG files; end it in .png, or in / for a folder",
                         out_);
      }
    }
    for (const auto& [input, output] : conversions) {
      const data::ModelInput image = data::read_model_input(input, predictor.format());
      data::write_png(output, predictor.mask(predictor.logits(image.pixels), image.original_size),
                      predictor.format().classes.empty() ? 255 : 1);
      notice(fmt::format("wrote {}", printable(output.path.string())));
      predictions.push_back({{"path", input.string()}, {"output", output.path.string()}});
    }
    return predictions;
  }

  std::string model_;
  std::vector<std::string> inputs_;
  std::string out_;
  DeviceFlags devices_;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_predict_command() { return std::make_unique<Predict>(); }

}  // namespace tutti::cli
