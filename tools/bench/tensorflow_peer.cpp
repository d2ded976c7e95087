// Times TensorFlow's shape functions: tensorflow_peer [BENCHMARK_OPTION...] QUESTIONS
#include <benchmark/benchmark.h>

#include <deque>
#include <fstream>

#include "../recorder/tf/question.hpp"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace {

namespace tf = tensorflow;

/// A node with everything done that can be done before its `InferenceContext` is built.
class Prepared {
 public:
  explicit Prepared(const std::string& text)
      : question_(recorder::read_question(text.c_str(), *tf::cpu_allocator())),
        input_tensors_(question_.input_tensors()) {
    TF_CHECK_OK(tf::OpRegistry::Global()->LookUp(question_.node.op(), &op_));
    tf::AddDefaultsToNodeDef(op_->op_def, &question_.node);
  }

  bool infer() const {
    tf::shape_inference::InferenceContext context(question_.version, question_.node, op_->op_def,
                                                  question_.shapes, input_tensors_, {},
                                                  question_.handles);
    return context.construction_status().ok() && op_->shape_inference_fn(&context).ok();
  }

 private:
  recorder::Question question_;
  std::vector<const tf::Tensor*> input_tensors_;
  const tf::OpRegistrationData* op_ = nullptr;
};

/// The questions are separated by form feeds.
std::deque<Prepared> accepted_cases(const char* path) {
  std::deque<Prepared> cases;
  std::ifstream file(path);
  for (std::string text; std::getline(file, text, '\f');) {
    if (!cases.emplace_back(text).infer()) cases.pop_back();
  }
  return cases;
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 2;
  const std::deque<Prepared> cases = accepted_cases(argv[1]);
  benchmark::RegisterBenchmark("tensorflow", [&](benchmark::State& state) {
    while (state.KeepRunning()) {
      for (const Prepared& item : cases) benchmark::DoNotOptimize(item.infer());
    }
    state.counters["cases"] = static_cast<double>(cases.size());
  });
  benchmark::RunSpecifiedBenchmarks();
}
