#include "models/task_type.h"

#include "models/audio/cleanunet.h"
#include "models/audio/demucs.h"
#include "models/audio/fastenhancer.h"
#include "models/audio/gtcrn.h"
#include "models/audio/mask.h"
#include "models/audio/mpsenet.h"
#include "models/image/cnn.h"
#include "models/image/fcn8.h"
#include "models/image/resnet.h"
#include "models/image/unet.h"
#include "models/layers/layer_stack.h"

namespace tutti::models {
namespace {

constexpr auto kEnhancers = std::to_array<recipe::Factory<Architecture>>({
    {"demucs", make_demucs},
    {"cleanunet", make_cleanunet},
    {"mask", make_mask},
    {"gtcrn", make_gtcrn},
    {"fastenhancer", make_fastenhancer},
    {"mpsenet", make_mpsenet},
    {"layers", make_layer_stack},
});

constexpr auto kClassifiers = std::to_array<recipe::Factory<Architecture>>({
    {"cnn", make_cnn},
    {"resnet", make_resnet},
    {"layers", make_layer_stack},
});

constexpr auto kSegmenters = std::to_array<recipe::Factory<Architecture>>({
    {"unet", make_unet},
    {"fcn8", make_fcn8},
    {"layers", make_layer_stack},
});

}  // namespace

constexpr TaskType kEnhance{"enhance", true, true, "enhance", kEnhancers};
constexpr TaskType kClassify{"classify", false, false, "predict", kClassifiers};
constexpr TaskType kSegment{"segment", false, true, "predict", kSegmenters};

const TaskType& read_task(const recipe::Table& recipe, bool required) {
  for (const char* key :
       {"task", "seed", "data", "model", "loss", "optimizer", "schedule", "train", "extends"})
    recipe.has(key);
  recipe.finish();
  if (!required && !recipe.has("task")) return kEnhance;
  constexpr std::array kTasks{&kEnhance, &kClassify, &kSegment};
  std::vector<std::string_view> names(kTasks.size());
  std::ranges::transform(kTasks, names.begin(), &TaskType::name);
  return **std::ranges::find(kTasks, recipe.choice("task", recipe::kRequired, names),
                             &TaskType::name);
}

const TaskType& task_for(std::string_view command, const recipe::Table& recipe, const Path& file) {
  const TaskType& task = read_task(recipe);
  if (task.command == command) return task;
  throw InputError("{} is a model for {}; use `tutti {}`", file.string(),
                   task.audio ? "audio" : "images", task.command);
}

}  // namespace tutti::models
