// What an op takes and gives.
#include <deque>
#include <dimly/signature.hpp>

#include "interpreter/c/boundary.hpp"

/// The C structures, and all that they point to.
struct dimly_signature {
  explicit dimly_signature(dimly::Signature given) : signature(std::move(given)) {
    for (const auto& input : signature.inputs) inputs.push_back(port(input));
    for (const auto& output : signature.outputs) outputs.push_back(port(output));
    for (const auto& attribute : signature.attributes) attributes.push_back(parameter(attribute));
  }

  const dimly::Signature signature;
  std::vector<dimly_port> inputs;
  std::vector<dimly_port> outputs;
  std::vector<dimly_parameter> attributes;

 private:
  template <typename Enum>
  const int* keep(const std::vector<Enum>& members) {
    std::vector<int>& kept = numbers_.emplace_back();
    for (const Enum member : members) kept.push_back(static_cast<int>(member));
    return kept.data();
  }

  const char* const* keep(const std::vector<std::string>& words) {
    std::vector<const char*>& kept = texts_.emplace_back();
    for (const std::string& word : words) kept.push_back(word.c_str());
    return kept.data();
  }

  dimly_port port(const dimly::Signature::Port& given) {
    return {.name = given.name.c_str(),
            .is_optional = given.is_optional,
            .is_variadic = given.is_variadic,
            .is_list = given.is_list,
            .allows_gaps = given.allows_gaps,
            .containers = keep(given.containers),
            .container_count = given.containers.size(),
            .type_variable = given.type_variable.c_str(),
            .count_variable = given.count_variable.c_str(),
            .dtypes = keep(given.dtypes),
            .dtype_count = given.dtypes.size()};
  }

  dimly_parameter parameter(const dimly::Signature::Parameter& given) {
    return {.name = given.name.c_str(),
            .kinds = keep(given.kinds),
            .kind_count = given.kinds.size(),
            .choices = keep(given.choices),
            .choice_count = given.choices.size(),
            .dtypes = keep(given.dtypes),
            .dtype_count = given.dtypes.size(),
            .default_value = given.default_value ? dimly::c::lend(&*given.default_value) : nullptr,
            .is_required = given.is_required,
            .is_inferred = given.is_inferred};
  }

  std::deque<std::vector<int>> numbers_;
  std::deque<std::vector<const char*>> texts_;
};

using namespace dimly;
using namespace dimly::c;

dimly_signature* dimly_op_signature(const dimly_op* op) {
  return guarded([&] { return new dimly_signature(signature_of(required(op).op)); });
}

void dimly_signature_free(dimly_signature* signature) { delete signature; }

const char* dimly_signature_name(const dimly_signature* signature) {
  return signature == nullptr ? nullptr : signature->signature.name.c_str();
}

const dimly_port* dimly_signature_input(const dimly_signature* signature, size_t position) {
  return signature == nullptr ? nullptr : item_at(signature->inputs, position);
}

const dimly_port* dimly_signature_output(const dimly_signature* signature, size_t position) {
  return signature == nullptr ? nullptr : item_at(signature->outputs, position);
}

const dimly_parameter* dimly_signature_attribute(const dimly_signature* signature,
                                                 size_t position) {
  return signature == nullptr ? nullptr : item_at(signature->attributes, position);
}

const char* dimly_signature_ignored(const dimly_signature* signature, size_t position) {
  return signature == nullptr ? nullptr : text_at(signature->signature.ignored, position);
}
