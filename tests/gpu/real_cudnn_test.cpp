// Asks NVIDIA's own cuDNN to rank and plan for an H100. That needs no GPU, and runs nothing.
#include <gtest/gtest.h>

#include <cstdlib>

#include "cuda/cudnn_engines.h"
#include "engine/step/shard_plans.h"
#include "recipe/recipe.h"
#include "tasks/experiment.h"

namespace tutti::gpu {
namespace {

/// The SXM card with 80 GB, under the names that cuDNN gives its properties.
std::string h100() {
  const std::vector<std::pair<const char*, Index>> numbers{
      {"deviceVer", 900},
      {"driverVer", 13000},
      {"multiProcessorCount", 132},
      {"warpSize", 32},
      {"maxCtasPerSM", 32},
      {"maxThreadsPerSM", 2048},
      {"maxThreadsPerBlock", 1024},
      {"maxRegistersPerSM", 64 << 10},
      {"regsPerBlock", 64 << 10},
      {"maxSharedMemoryPerBlock", 48 << 10},
      {"maxSharedMemoryPerBlockOptin", 227 << 10},
      {"reservedSharedMemoryPerBlock", 1 << 10},
      {"l2CacheSize", 50 << 20},
      {"totalGlobalMem", 85'017'624'576},
      {"smClockRateKHz", 1'980'000},
      {"memClockRateKHz", 2'619'000},
      {"supportCoopLaunch", 1},
      {"isTccDriver", 0},
      {"pciDeviceId", 0},
      {"cudaDeviceId", 0}};
  std::string json = R"({"deviceName": "NVIDIA H100 80GB HBM3", "maxBlockSize": [1024, 1024, 64], )"
                     R"("maxGridSize": [2147483647, 65535, 65535])";
  for (const auto& [name, value] : numbers) json += fmt::format(R"(, "{}": {})", name, value);
  return json + "}";
}

#if CUDNN_VERSION >= 90800
class RealCudnn : public testing::Test {
 protected:
  /// TUTTI_GPU_PROPERTIES may name a file with cuDNN's description of another card.
  RealCudnn() {
    const char* file = std::getenv("TUTTI_GPU_PROPERTIES");
    const std::string json = file != nullptr ? read_file(file, 1 << 20) : h100();
    gpu_.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
             std::vector(json.c_str(), json.c_str() + json.size() + 1))
        .finalize();
  }

  /// Returns whether it gets tensor cores.
  bool expect_plans(const ConvolutionPass& pass) const {
    SCOPED_TRACE(to_text(pass));
    const std::optional<Engine> first = EngineRanking(gpu_, pass).next();
    const std::optional<EnginePlan> fast = EngineRanking(gpu_, pass).next_plan(true);
    const std::optional<EnginePlan> exact = EngineRanking(gpu_, pass).next_plan(false);
    // Without tensor cores, a data gradient wants room for x and dy. Past the bound, cuBLAS runs
    // it.
    const bool huge = bytes_of<float>(pass.sizes()[0] + pass.sizes()[2]) > Index{1} << 30;
    if (!first || !fast || !(exact || (huge && pass.product == Product::InputGradient))) {
      ADD_FAILURE() << "there is no plan";
      return false;
    }
    EXPECT_TRUE(fast->engine.deterministic);
    EXPECT_TRUE(!exact || (exact->engine.deterministic && !exact->engine.tensor_cores));
    EXPECT_TRUE(fast->engine.tensor_cores || !first->tensor_cores);
    // Streams find the engine that their device has settled on by its name.
    EXPECT_TRUE(EngineRanking(gpu_, pass).next_plan(true, fast->engine.name));
    EXPECT_NO_THROW(
        bind_operands(pass.product, operands_.data(), operands_.data(), operands_.data(), nullptr));
    return fast->engine.tensor_cores;
  }

 private:
  CudnnDescriptor gpu_{CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR};
  alignas(256) mutable std::array<float, 1> operands_{};
};

TEST_F(RealCudnn, PlansEveryConvolutionOfEveryShippedRecipe) {
  Workload all;
  for (const auto& file : std::filesystem::directory_iterator(TUTTI_RECIPES)) {
    // As shipped, and as `tutti init` writes it for one GPU and for eight.
    for (const char* shards : {"seed=1", "train.shards=1", "train.shards=8"}) {
      const auto experiment =
          tasks::read_experiment(recipe::load_recipe(file, {{shards}}), tasks::Benchmark{1});
      const auto task = experiment->make_task();
      const engine::TrainOptions& options = experiment->options();
      all.add(engine::ShardPlans(*task, options, engine::Batching(options, task->epoch_size()),
                                 kGpuTraits)
                  .workload());
    }
  }
  Index on_tensor_cores = 0;
  for (const ConvolutionPass& pass : all.convolutions)
    on_tensor_cores += expect_plans(pass) ? 1 : 0;
  fmt::print("{} of {} passes get tensor cores\n", on_tensor_cores, all.convolutions.size());
  EXPECT_GT(on_tensor_cores, 200);
}

TEST_F(RealCudnn, PlansUnevenPaddingAndDepthwiseConvolutions) {
  const Axis causal{400, 5, 1, 2, 8, 0};
  const Axis even_kernel{64, 4, 1, 1, 1, 2};
  const Axis same{64, 3, 1, 1, 1, 1};
  for (const Convolution& shape :
       {convolution_along(8, {}, causal, 64, 64, 1), convolution_along(8, {}, causal, 64, 64, 64),
        convolution_along(8, even_kernel, even_kernel, 32, 32, 1),
        convolution_along(8, same, same, 32, 32, 32)}) {
    for (const Product product :
         {Product::Output, Product::InputGradient, Product::WeightGradient}) {
      expect_plans({shape, product});
    }
  }
}
#else
TEST(RealCudnn, PlansWithoutAGpu) { GTEST_SKIP() << "this cuDNN cannot be given " << h100(); }
#endif

}  // namespace
}  // namespace tutti::gpu
