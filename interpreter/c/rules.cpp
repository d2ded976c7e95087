// Registries, and inference for one op, alone or in a scope.
#include <dimly/scope.hpp>

#include "interpreter/c/boundary.hpp"
#include "interpreter/platform/files.hpp"

struct dimly_scope {
  dimly::Scope scope;
};

struct dimly_inference {
  dimly::Inference inference;
  /// The last inputs. Assigning to them reuses their memory.
  std::vector<dimly::Type> inputs;
  bool has_result = false;
};

namespace dimly::c {
namespace {

std::size_t* find_limit(Limits& limits, std::string_view name) {
  const std::pair<std::string_view, std::size_t*> fields[] = {
      {"text_bytes", &limits.text_bytes},
      {"model_bytes", &limits.model_bytes},
      {"nesting", &limits.nesting},
      {"graph_nesting", &limits.graph_nesting},
      {"call_depth", &limits.call_depth},
      {"rank", &limits.rank},
      {"list_length", &limits.list_length},
      {"contents", &limits.contents},
      {"outputs", &limits.outputs},
      {"expression_size", &limits.expression_size},
      {"steps", &limits.steps},
      {"graph_steps", &limits.graph_steps},
      {"loads", &limits.loads},
  };
  for (const auto& [known, field] : fields) {
    if (known == name) return field;
  }
  return nullptr;
}

Limits to_limits(std::span<const dimly_named_number> changes) {
  Limits limits;
  for (const auto& [name, number] : changes) {
    std::size_t* field = find_limit(limits, text(name));
    if (field == nullptr) misuse("unknown limit '" + std::string(name) + "'");
    if (number < 0) misuse("a limit is negative");
    *field = number;
  }
  return limits;
}

void fail_on(std::vector<Error> mistakes) {
  if (!mistakes.empty()) throw Failure{std::move(mistakes)};
}

Result<Attribute> call(dimly_function function, void* context,
                       std::span<const Attribute> arguments) {
  std::vector<const dimly_value*> handles;
  for (const Attribute& argument : arguments) handles.push_back(lend(&argument));
  const char* reason = nullptr;
  const std::unique_ptr<Attribute> result(
      unwrap(function(context, handles.data(), handles.size(), &reason)));
  if (result != nullptr) return std::move(*result);
  return Error{Error::Kind::Rejected, reason != nullptr ? reason : "A function of the host failed"};
}

const Inference* result_of(const dimly_inference* handle) {
  return handle != nullptr && handle->has_result ? &handle->inference : nullptr;
}

/// `infer` gets copies of the inputs, so the result's own outputs may be among them.
template <typename Infer>
void fill(dimly_inference* result, const dimly_type* const* inputs, std::size_t count,
          Infer infer) {
  auto& [inference, types, has_result] = required(result);
  has_result = false;
  const std::span<const dimly_type* const> handles = array(inputs, count);
  if (types.size() < count) types.resize(count);
  for (std::size_t at = 0; at < count; ++at) types[at] = object(handles[at]);
  infer(std::span<const Type>(types.data(), count), inference);
  if (!inference) fail(inference.error());
  has_result = true;
}

}  // namespace
}  // namespace dimly::c

using namespace dimly;
using namespace dimly::c;

dimly_registry* dimly_registry_new(const dimly_named_number* limits, size_t count,
                                   dimly_error** error) {
  return guarded(error,
                 [&] { return new dimly_registry{Registry(to_limits(array(limits, count)))}; });
}

dimly_registry* dimly_registry_copy(const dimly_registry* registry) {
  return guarded([&] { return new dimly_registry(required(registry)); });
}

void dimly_registry_free(dimly_registry* registry) { delete registry; }

bool dimly_registry_load(dimly_registry* registry, const char* const* paths, size_t count,
                         dimly_error** error) {
  return succeeds(error, [&] {
    std::vector<std::filesystem::path> files;
    for (const char* path : array(paths, count)) files.push_back(path_named(text(path)));
    fail_on(required(registry).registry.load(files));
  });
}

bool dimly_registry_load_text(dimly_registry* registry, const char* text, const char* name,
                              dimly_error** error) {
  return succeeds(error, [&] {
    Registry& rules = required(registry).registry;
    fail_on(name == nullptr ? rules.load_text(c::text(text))
                            : rules.load_text(c::text(text), name));
  });
}

bool dimly_registry_add_function(dimly_registry* registry, const char* name, size_t argument_count,
                                 dimly_function function, void* context,
                                 void (*release)(void* context)) {
  return succeeds([&] {
    const std::shared_ptr<void> owner(context, [release](void* released) {
      if (release != nullptr) release(released);
    });
    if (function == nullptr) misuse("the function is NULL");
    required(registry).registry.add_function(
        text(name), argument_count, [function, owner](std::span<const Attribute> arguments) {
          return call(function, owner.get(), arguments);
        });
  });
}

dimly_op* dimly_op_new(const dimly_registry* registry, const char* reference,
                       const dimly_attribute* attributes, size_t count, dimly_error** error) {
  return guarded(error, [&] {
    const Registry& rules = required(registry).registry;
    return new dimly_op{take(rules.op(to_reference(reference, attributes, count, rules.limits())))};
  });
}

void dimly_op_free(dimly_op* op) { delete op; }

dimly_inference* dimly_inference_new() {
  return guarded([] { return new dimly_inference; });
}

void dimly_inference_free(dimly_inference* inference) { delete inference; }

bool dimly_op_infer(const dimly_op* op, const dimly_type* const* inputs, size_t count,
                    dimly_inference* result, dimly_error** error) {
  return succeeds(error, [&] {
    fill(result, inputs, count,
         [&](auto types, Inference& inference) { required(op).op.infer(types, inference); });
  });
}

size_t dimly_inference_output_count(const dimly_inference* inference) {
  const Inference* result = result_of(inference);
  return result == nullptr ? 0 : result->outputs().size();
}

const dimly_type* dimly_inference_output(const dimly_inference* inference, size_t position) {
  const Inference* result = result_of(inference);
  return result == nullptr ? nullptr : lend(item_at(result->outputs(), position));
}

const char* dimly_inference_fact(const dimly_inference* inference, size_t position) {
  const Inference* result = result_of(inference);
  return result == nullptr ? nullptr : text_at(result->facts(), position);
}

const char* dimly_inference_assumption(const dimly_inference* inference, size_t position) {
  const Inference* result = result_of(inference);
  return result == nullptr ? nullptr : text_at(result->assumptions(), position);
}

dimly_expression* dimly_inference_fact_tree(const dimly_inference* inference) {
  return guarded([&] { return give_all(fact_trees(required(result_of(inference)))); });
}

dimly_expression* dimly_inference_assumption_tree(const dimly_inference* inference) {
  return guarded([&] { return give_all(assumption_trees(required(result_of(inference)))); });
}

dimly_scope* dimly_scope_new() {
  return guarded([] { return new dimly_scope; });
}

dimly_scope* dimly_scope_copy(const dimly_scope* scope) {
  return guarded([&] { return new dimly_scope(required(scope)); });
}

void dimly_scope_free(dimly_scope* scope) { delete scope; }

bool dimly_scope_infer(dimly_scope* scope, const dimly_op* op, const dimly_type* const* inputs,
                       size_t count, dimly_inference* result, dimly_error** error) {
  return succeeds(error, [&] {
    fill(result, inputs, count, [&](auto types, Inference& inference) {
      required(scope).scope.infer(required(op).op, types, inference);
    });
  });
}

bool dimly_scope_require(dimly_scope* scope, const dimly_expression* condition,
                         dimly_error** error) {
  return succeeds(error, [&] {
    if (const auto failure = required(scope).scope.require(object(condition))) fail(*failure);
  });
}

dimly_type* dimly_scope_simplified(const dimly_scope* scope, const dimly_type* type,
                                   dimly_error** error) {
  return guarded(error, [&] { return give(take(required(scope).scope.simplified(object(type)))); });
}

dimly_expression* dimly_scope_fact_tree(const dimly_scope* scope) {
  return guarded([&] { return give_all(fact_trees(required(scope).scope)); });
}

dimly_expression* dimly_scope_assumption_tree(const dimly_scope* scope) {
  return guarded([&] { return give_all(assumption_trees(required(scope).scope)); });
}
