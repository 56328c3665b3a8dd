// The extension module: the C interface on NumPy's arrays and PyTorch's addresses. The Python
// beside it checks shapes and types, and is what users call.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <unistd.h>

#include <mutex>

#include "capi/tutti.h"
#include "core/error.h"
#include "core/ownership.h"
#include "infer/model_import.h"

namespace nb = nanobind;

namespace tutti {
namespace {

void check(tutti_status status) {
  if (status == TUTTI_BAD_ARGUMENT) throw InputError("{}", tutti_last_error());
  if (status == TUTTI_OUT_OF_MEMORY) throw OutOfMemory("{}", tutti_last_error());
  if (status != TUTTI_OK) throw Error("{}", tutti_last_error());
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](PyObject* type, const Error& error) {
    PyErr_Format(type, "%s", error.what());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise(PyExc_ValueError, error);
  } catch (const OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const Error& error) {
    raise(PyExc_RuntimeError, error);
  }
}

/// An interpreter that is shutting down ends a daemon thread here, by unwinding it. That would
/// abort the process, so the thread sleeps until the end instead.
void take_back_gil(PyThreadState* thread) try { PyEval_RestoreThread(thread); } catch (...) {
  for (;;) ::pause();
}

/// Calls run without the GIL, so Python's threads must be made to take turns.
template <class T, void (*Close)(T*)>
class Handle {
 public:
  template <class... Parameters, class... Arguments>
  explicit Handle(tutti_status (*open)(Parameters...), Arguments... arguments) {
    T* opened = nullptr;
    check(open(arguments..., &opened));
    object_.reset(opened);
  }

  T* get() const { return object_.get(); }

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) {
    PyThreadState* const thread = PyEval_SaveThread();
    turn_.lock();
    const tutti_status status = function(get(), arguments...);
    turn_.unlock();
    take_back_gil(thread);
    check(status);
  }

 private:
  std::unique_ptr<T, void (*)(T*)> object_{nullptr, Close};
  std::mutex turn_;
};

using ModelHandle = Handle<tutti_model, tutti_model_close>;
using StreamHandle = Handle<tutti_stream, tutti_stream_close>;
using LossHandle = Handle<tutti_loss, tutti_loss_close>;
/// [frames, channels], which is cleaned in place.
using Sound = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Weights = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

void bind_enhancing(nb::module_& module) {
  nb::class_<ModelHandle>(module, "Model")
      .def("__init__",
           [](ModelHandle* self, const Path& name) {
             new (self) ModelHandle(tutti_model_open, name.c_str());
           })
      .def("rate", [](const ModelHandle& self) { return tutti_model_rate(self.get()); })
      .def("enhance", [](ModelHandle& self, const Sound& sound, int32_t rate, double db) {
        self.call(tutti_enhance, sound.data(), sound.data(), sound.shape(0), sound.shape(1), rate,
                  db);
      });
  nb::class_<StreamHandle>(module, "Stream")
      .def("__init__",
           [](StreamHandle* self, const ModelHandle& model, int32_t channels, int32_t rate) {
             new (self) StreamHandle(tutti_stream_open, model.get(), channels, rate);
           })
      .def("latency", [](const StreamHandle& self) { return tutti_stream_latency(self.get()); })
      .def("set_max_reduction",
           [](StreamHandle& self, double db) { self.call(tutti_stream_set_max_reduction, db); })
      .def("push",
           [](StreamHandle& self, const Sound& sound) {
             self.call(tutti_stream_push, sound.data(), sound.data(), sound.shape(0));
           })
      .def("finish", [](StreamHandle& self, const Sound& room) {
        self.call(tutti_stream_finish, room.data());
      });
}

float* floats_at(std::uintptr_t address) {
  return reinterpret_cast<float*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void bind_loss(nb::module_& module) {
  nb::class_<LossHandle>(module, "Loss")
      .def("__init__",
           [](LossHandle* self, const std::string& keys, const std::string& device) {
             new (self) LossHandle(tutti_loss_open, keys.c_str(), device.c_str());
           })
      .def("set_threads",
           [](LossHandle& self, int32_t threads) { self.call(tutti_loss_set_threads, threads); })
      .def("run",
           [](LossHandle& self, std::uintptr_t estimate, std::uintptr_t reference, Index examples,
              Index channels, Index samples, std::uintptr_t value, std::uintptr_t gradient,
              std::uintptr_t stream) {
             self.call(tutti_loss_run, floats_at(estimate), floats_at(reference), examples,
                       channels, samples, floats_at(value), floats_at(gradient), floats_at(stream));
           })
      .def("term", [](LossHandle& self, const std::string& name) {
        double value = 0;
        self.call(tutti_loss_term, name.c_str(), &value);
        return value;
      });
}

void write_weights(const std::map<std::string, Weights>& state, const Path& file) {
  std::vector<weights::NamedTensor> tensors;
  tensors.reserve(state.size());
  for (const auto& [name, array] : state) {
    tensors.push_back({name, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                       std::vector(array.data(), array.data() + array.size())});
  }
  write_file(file, weights::encode_safetensors(tensors, {}));
}

void import_weights(const Path& recipe_file, const Path& weights_file, const Path& out,
                    bool overwrite) {
  const recipe::Table recipe = recipe::load_recipe(recipe_file);
  if (!models::read_task(recipe, false).audio) {
    throw InputError("{} is for images; use `tutti import`", recipe_file.string());
  }
  Outputs outputs("import", overwrite);
  outputs.protect(recipe_file);
  const weights::SafetensorsReader weights(weights_file);
  const infer::ImportedModel imported =
      infer::import_audio_model(recipe, weights, recipe::kRequired);
  infer::write_imported(outputs.claim(out), imported, weights);
}

}  // namespace
}  // namespace tutti

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  // A daemon thread's objects outlive the interpreter, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(tutti::raise_in_python);
  tutti::bind_enhancing(module);
  tutti::bind_loss(module);
  module.def("version", tutti_version);
  module.def("write_weights", tutti::write_weights);
  module.def("import_weights", tutti::import_weights);
}
