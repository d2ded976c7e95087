#include <fmt/format.h>

#include "interpreter/authoring/declarations.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/layer.hpp"

namespace dimly {

bool detail::has_cases(const SourceFile& file) { return file.name.ends_with(".infer"); }

std::optional<Error> detail::size_error(const SourceFile& file, const Limits& limits) {
  if (file.text.size() <= limits.text_bytes) return std::nullopt;
  return Error{Error::Kind::Limit,
               fmt::format("more than {} bytes (limit: text_bytes)", limits.text_bytes),
               {file.name, 0, 0, ""}};
}

std::vector<Error> load_sources(Registry& registry, std::span<const SourceFile> files) {
  std::shared_ptr<const detail::Layer>& top = detail::RegistryAccess::top(registry);
  auto layer = std::make_shared<detail::Layer>(top, registry.limits());
  for (const SourceFile& file : files) {
    if (std::optional<Error> error = detail::size_error(file, registry.limits())) return {*error};
    layer->add_text(file.name, grammar::decode_text(file.text));
  }
  std::vector<Error> mistakes = layer->check_all();
  if (mistakes.empty()) top = std::move(layer);
  return mistakes;
}

}  // namespace dimly
