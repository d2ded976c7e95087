// Times the library: in_process [BENCHMARK_OPTION...] FILE...
// Each *.onnx, *.pt2 or *.pb file is one benchmark, and all *.infer files together are two.
#include <benchmark/benchmark.h>

#include <dimly/conformance.hpp>
#include <dimly/model.hpp>
#include <dimly/testing.hpp>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

namespace fs = std::filesystem;
using dimly::Registry;

/// Rules are loaded at their first use, and planned within the first few.
template <typename Work>
void warm_up(Work work) {
  for (int run = 0; run < 10; ++run) work();
}

struct Prepared {
  dimly::OpReference reference;
  dimly::Op op;
  std::vector<dimly::Type> inputs;
};

dimly::OpReference reference_of(const dimly::Case& item) {
  std::string text = item.id();
  text.resize(text.size() - dimly::to_string(item.inputs()).size());
  text.resize(text.rfind(':'));
  return dimly::OpReference::parse(text).value();
}

void add_accepted_cases(const fs::path& file, const Registry& registry,
                        std::vector<Prepared>& cases) {
  const std::string text = dimly::ReadFile(file).value();
  const dimly::Suite suite = dimly::Suite::parse(text, file.string(), registry).value();
  for (const dimly::Case& item : suite.cases) {
    const std::span<const dimly::Type> inputs = item.inputs();
    if (item.op() == nullptr || !item.op()->infer(inputs)) continue;
    cases.push_back({reference_of(item), *item.op(), {inputs.begin(), inputs.end()}});
  }
}

template <typename Infer>
void time_cases(const char* name, const std::vector<Prepared>& cases, Infer infer) {
  benchmark::RegisterBenchmark(name, [&cases, infer](benchmark::State& state) {
    dimly::Inference result;
    const auto infer_all = [&] {
      for (const Prepared& item : cases) infer(item, result);
    };
    warm_up(infer_all);
    while (state.KeepRunning()) infer_all();
    state.counters["cases"] = static_cast<double>(cases.size());
  });
}

void time_cases(const std::vector<Prepared>& cases, const Registry& registry) {
  time_cases("bound", cases, [](const Prepared& item, dimly::Inference& result) {
    item.op.infer(item.inputs, result);
  });
  time_cases("binding", cases, [&registry](const Prepared& item, dimly::Inference& result) {
    registry.op(item.reference)->infer(item.inputs, result);
  });
}

dimly::ModelInference inferred(std::string_view bytes, const Registry& registry) {
  dimly::ModelInference inference = dimly::Model::view(bytes)->infer(registry).value();
  if (!inference.ok()) throw std::runtime_error(inference.problems().front().to_string());
  return inference;
}

std::string annotate(std::string_view bytes, const Registry& registry) {
  return inferred(bytes, registry).annotated().value();
}

/// A TensorFlow graph is only inferred, as it cannot be written.
std::size_t infer_values(std::string_view bytes, const Registry& registry) {
  return inferred(bytes, registry).value_count();
}

template <typename Work>
void time_model(const fs::path& file, const Registry& registry, Work work) {
  std::ostringstream read;
  read << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string bytes = read.str();
  warm_up([&] { work(bytes, registry); });
  benchmark::RegisterBenchmark(file.stem().c_str(),
                               [bytes, &registry, work](benchmark::State& state) {
                                 while (state.KeepRunning())
                                   benchmark::DoNotOptimize(work(bytes, registry));
                               });
}

/// The program is read once, as PyTorch's is for its propagation.
void time_program(const fs::path& file, const Registry& registry) {
  const dimly::Model model = dimly::Model::open(file).value();
  const dimly::ModelInference first = model.infer(registry).value();
  if (!first.ok()) throw std::runtime_error(first.problems().front().to_string());
  warm_up([&] { static_cast<void>(model.infer(registry)); });
  benchmark::RegisterBenchmark(file.stem().c_str(), [model, &registry](benchmark::State& state) {
    while (state.KeepRunning()) benchmark::DoNotOptimize(model.infer(registry));
  });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const Registry registry;
  std::vector<Prepared> cases;
  for (const fs::path file : std::span(argv + 1, argv + argc)) {
    if (file.extension() == ".onnx") time_model(file, registry, annotate);
    if (file.extension() == ".pb") time_model(file, registry, infer_values);
    if (file.extension() == ".pt2") time_program(file, registry);
    if (file.extension() == ".infer") add_accepted_cases(file, registry, cases);
  }
  if (!cases.empty()) time_cases(cases, registry);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
