// Tests see the names of all parts without their namespaces.
#pragma once

namespace tutti {

namespace cli {}
namespace convert {}
namespace cpu {}
namespace data {}
namespace engine {}
namespace evaluate {}
namespace exporter {}
namespace gpu {}
namespace infer {}
namespace losses {}
namespace metrics {}
namespace models {}
namespace nn {}
namespace ops {}
namespace optim {}
namespace recipe {}
namespace report {}
namespace run {}
namespace tasks {}
namespace weights {}

namespace test {

using namespace cli;
using namespace convert;
using namespace cpu;
using namespace data;
using namespace engine;
using namespace evaluate;
using namespace exporter;
using namespace gpu;
using namespace infer;
using namespace losses;
using namespace metrics;
using namespace models;
using namespace nn;
using namespace ops;
using namespace optim;
using namespace recipe;
using namespace report;
using namespace run;
using namespace tasks;
using namespace weights;

}  // namespace test
}  // namespace tutti
