#include "grammar/exported_sizes.hpp"

#include "grammar/builder.hpp"

namespace dimly::grammar {
namespace exported {

using enum ExportedSize;
using peg::one, peg::opt, peg::seq, peg::sor, peg::star;

// clang-format off
struct spaces : star<one<' '>> {};
struct sum;
struct word : node<Name, peg::identifier> {};
struct quoted : seq<one<'`'>, node<Name, star<peg::not_one<'`'>>>, one<'`'>> {};
struct integer : node<Integer, peg::plus<peg::digit>> {};
struct group : seq<one<'('>, nested<sum>, one<')'>> {};
// SymPy's srepr has Symbol('s0', integer=True).
struct keyword : seq<one<','>, spaces, peg::identifier, one<'='>, peg::identifier> {};
struct symbol : seq<one<'\''>, node<Name, star<peg::not_one<'\''>>>, one<'\''>, star<keyword>> {};
struct call : chain<Call, word, spaces, opt<one<'('>, sor<symbol, peg::list<nested<sum>, one<','>>>, one<')'>>> {};
struct operand : seq<spaces, sor<integer, quoted, call, group>, spaces> {};
struct power : chain<Power, operand, opt<peg::two<'*'>, spaces, integer, spaces>> {};
struct factor : seq<spaces, sor<node<Negation, one<'-'>, power>, power>> {};
struct product : chain<Chain, factor, star<node<Operator, sor<peg::two<'/'>, one<'*', '/', '%'>>>, factor>> {};
struct sum : chain<Chain, product, star<node<Operator, one<'+', '-'>>, product>> {};
// clang-format on

}  // namespace exported

std::optional<Tree<ExportedSize>> parse_exported_size(std::string_view text,
                                                      std::size_t max_nesting) {
  Parsed<ExportedSize> parsed = parse_with<exported::sum, ExportedSize>(text, text, max_nesting);
  if (parsed.mistake || parsed.end != text.data() + text.size()) return std::nullopt;
  return std::move(parsed.trees.front());
}

}  // namespace dimly::grammar
