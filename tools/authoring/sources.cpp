#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/layer.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly {

std::vector<Error> load_sources(Registry& registry, std::span<const SourceFile> files) {
  std::shared_ptr<const detail::Layer>& top = detail::RegistryAccess::top(registry);
  auto layer = std::make_shared<detail::Layer>(top, registry.limits());
  for (const SourceFile& file : files) {
    if (auto error = detail::size_error(file.text, file.name, registry.limits())) return {*error};
    layer->add_text(file.name, grammar::decode_text(file.text));
  }
  std::vector<Error> mistakes = layer->check_all();
  if (mistakes.empty()) top = std::move(layer);
  return mistakes;
}

}  // namespace dimly
