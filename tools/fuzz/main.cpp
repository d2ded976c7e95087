// libFuzzer's entry points. DIMLY_FUZZ_TARGET chooses the target, so that one program serves all.
#include <cstdio>
#include <cstdlib>

#include "json.hpp"
#include "models.hpp"
#include "rules.hpp"
#include "targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace {

using namespace dimly::fuzz;

Target target = nullptr;

constexpr std::size_t kMostGrowth = 32;

CallMaker& call_maker() {
  static CallMaker maker(registry(), ".");
  return maker;
}

/// Half of the calls are new, as the coverage that guides libFuzzer is blind to that of rules.
std::optional<std::string> next_call(std::string_view input, unsigned seed) {
  CallMaker& maker = call_maker();
  maker.seed(seed);
  std::optional<Call> call = seed % 2 == 0 ? Call::parse(input) : std::nullopt;
  if (!call) return maker.make().to_string();
  maker.change(*call);
  return call->to_string();
}

std::optional<std::string> next_model(std::string_view input, unsigned seed) {
  static ModelChanger changer(call_maker(), [](std::string_view old) {
    std::string bytes = std::string(old).append(kMostGrowth, '\0');
    auto* data = reinterpret_cast<std::uint8_t*>(bytes.data());
    bytes.resize(LLVMFuzzerMutate(data, old.size(), bytes.size()));
    return bytes;
  });
  return changer.change(input, seed);
}

/// For a target whose inputs have a structure that changes to bytes would seldom keep.
std::optional<std::string> (*next_input)(std::string_view input, unsigned seed) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("DIMLY_FUZZ_TARGET");
  target = find_target(name != nullptr ? name : "");
  if (target == find_target("ops")) next_input = next_call;
  if (target == find_target("onnx") || target == find_target("tensorflow")) next_input = next_model;
  if (name != nullptr && std::string_view(name) == "pt2") next_input = change_json;
  // Reading the project's cases is slow, and should not count as fuzzing time.
  if (next_input != nullptr) call_maker();
  if (target == find_target("rules")) next_input = change_rules;
  if (target != nullptr) return 0;
  std::fputs(
      "DIMLY_FUZZ_TARGET must be notation, rules, conformance, onnx, tensorflow, pt2 or ops\n",
      stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  if (next_input == nullptr || seed % 8 == 1) return LLVMFuzzerMutate(data, size, room);
  char* text = reinterpret_cast<char*>(data);
  const std::optional<std::string> next = next_input({text, size}, seed);
  return next && next->size() <= room ? next->copy(text, room) : LLVMFuzzerMutate(data, size, room);
}
