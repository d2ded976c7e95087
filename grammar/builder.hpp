// What the PEGTL grammars share: tree building, bounded nesting and messages. PEGTL's own
// parse_tree allocates for every attempt at a rule, which start-up time cannot afford.
#pragma once

#include <algorithm>
#include <cstring>
#include <iterator>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/nothing.hpp>
#include <tao/pegtl/rules.hpp>
#include <tao/pegtl/utf8.hpp>

#include "grammar/tree.hpp"
#include "interpreter/platform/hints.hpp"

namespace dimly::grammar {

namespace peg = tao::pegtl;

template <typename Kind>
struct Builder {
  std::string_view text;
  std::size_t max_nesting = 0;
  /// The line of a file that `text` starts on.
  int first_line = 1;
  std::size_t nesting = 0;
  /// While a bracket is open, line ends are spaces.
  std::size_t open_brackets = 0;
  std::vector<Tree<Kind>> stack = {};

  // Inlined, these two would be compiled again for each of some hundred rules.

  DIMLY_NOINLINE void drop_from(std::size_t mark) { stack.resize(mark); }

  /// Makes the trees from `mark` on the children of a new one.
  DIMLY_NOINLINE void gather_from(std::size_t mark, Kind kind, std::string_view matched) {
    if (mark == stack.size()) return stack.push_back({kind, matched, {}});
    const auto first = stack.begin() + static_cast<std::ptrdiff_t>(mark);
    *first = {
        kind, matched, {std::make_move_iterator(first), std::make_move_iterator(stack.end())}};
    stack.erase(first + 1, stack.end());
  }
};

/// A string literal as a template argument.
template <std::size_t Size>
struct Phrase {
  constexpr Phrase(const char (&given)[Size]) { std::copy_n(given, Size, text); }
  char text[Size] = {};
};

/// The base of rules that only wrap the matching of another.
struct Wrapper {
  using rule_t = Wrapper;
  using subs_t = peg::empty_list;
};

#define DIMLY_MATCH                                                                     \
  template <peg::apply_mode A, peg::rewind_mode M, template <typename...> class Action, \
            template <typename...> class Control, typename Input, typename State>       \
  static bool match([[maybe_unused]] Input& in, [[maybe_unused]] State& state)

/// These very characters. PEGTL's macro for the same takes seconds to expand.
template <Phrase phrase>
struct spelled : Wrapper {
  DIMLY_MATCH {
    constexpr std::size_t kSize = sizeof(phrase.text) - 1;
    if (in.size() < kSize || std::memcmp(in.current(), phrase.text, kSize) != 0) return false;
    in.bump(kSize);
    return true;
  }
};

/// Matches `Rule`. Input and trees are put back if it fails.
template <typename Rule, template <typename...> class Control, typename Input, typename State>
bool attempt(Input& in, State& state) {
  return Control<Rule>::template match<peg::apply_mode::nothing, peg::rewind_mode::required,
                                       peg::nothing, Control>(in, state);
}

/// Makes a tree of `kind` from what `Rules` match. With `fold`, a lone child stands for itself.
template <auto kind, bool fold, typename... Rules>
struct Build : Wrapper {
  DIMLY_MATCH {
    const char* begin = in.current();
    const std::size_t mark = state.stack.size();
    if (!attempt<peg::seq<Rules...>, Control>(in, state)) return false;
    if (fold && state.stack.size() == mark + 1) return true;
    state.gather_from(mark, kind, {begin, static_cast<std::size_t>(in.current() - begin)});
    return true;
  }
};

template <auto kind, typename... Rules>
using node = Build<kind, false, Rules...>;
template <auto kind, typename... Rules>
using chain = Build<kind, true, Rules...>;

[[noreturn]] void raise_advice(const char* at, std::string_view advice);
[[noreturn]] void raise_expected(std::string_view text, const char* at, std::string_view wanted);
[[noreturn]] void raise_unclosed(std::string_view text, const char* at, const char* opened,
                                 char closer, int first_line);
[[noreturn]] void raise_too_deep(const char* at, std::size_t limit);

/// `Rule` must match here; otherwise parsing ends with "expected WANTED, but found ...".
template <Phrase wanted, typename Rule>
struct expect : Wrapper {
  DIMLY_MATCH {
    if (!attempt<Rule, Control>(in, state)) raise_expected(state.text, in.current(), wanted.text);
    return true;
  }
};

/// Ends parsing with `advice` where `Rule` matches.
template <Phrase advice, typename Rule>
struct refuse : Wrapper {
  DIMLY_MATCH {
    if (attempt<peg::at<Rule>, Control>(in, state)) raise_advice(in.current(), advice.text);
    return false;
  }
};

/// One more level of recursion, within the limit.
template <typename Rule>
struct nested : Wrapper {
  DIMLY_MATCH {
    if (++state.nesting > state.max_nesting) raise_too_deep(in.current(), state.max_nesting);
    const bool matched = attempt<Rule, Control>(in, state);
    --state.nesting;
    return matched;
  }
};

/// Mostly it is not, which saves a call. White space and `#` come before `$`.
template <typename Input>
bool may_be_at_space(const Input& in) {
  return !in.empty() && in.peek_uint8() < '$';
}

/// Optional space, which includes line ends while a bracket is open.
struct gap : Wrapper {
  DIMLY_MATCH {
    if (!may_be_at_space(in)) return true;
    const char* next = skip_space(in.current(), in.end(), state.open_brackets > 0);
    in.bump(static_cast<std::size_t>(next - in.current()));
    return true;
  }
};

/// Optional space and line ends.
struct lines : Wrapper {
  DIMLY_MATCH {
    if (!may_be_at_space(in)) return true;
    in.bump(static_cast<std::size_t>(skip_space(in.current(), in.end(), true) - in.current()));
    return true;
  }
};

/// `open`, `Rule` and `close`, with any space between. A missing `close` says where it opened.
template <char open, typename Rule, char close>
struct enclosed : Wrapper {
  DIMLY_MATCH {
    if (in.empty() || in.peek_char() != open) return false;
    const char* opened = in.current();
    ++state.open_brackets;
    const bool matched =
        attempt<peg::seq<peg::one<open>, lines, nested<Rule>, lines>, Control>(in, state);
    --state.open_brackets;
    if (matched && !attempt<peg::one<close>, Control>(in, state)) {
      raise_unclosed(state.text, in.current(), opened, close, state.first_line);
    }
    return matched;
  }
};

/// Drops the trees of a rule that fails part of the way through. It calls rules directly and always
/// has them rewind, so each is instantiated once, without PEGTL's layers for actions and hooks.
template <typename Rule>
struct BuildControl {
  DIMLY_MATCH {
    if constexpr (requires { Rule::match(in); }) {
      return Rule::match(in);
    } else {
      const std::size_t mark = state.stack.size();
      if (Rule::template match<A, peg::rewind_mode::required, Action, Control>(in, state)) {
        return true;
      }
      if constexpr (!std::is_same_v<typename Rule::subs_t, peg::empty_list>) {
        if (state.stack.size() != mark) state.drop_from(mark);
      }
      return false;
    }
  }
};

/// Matches `Rule` at the start of `part`, which lies within `text`.
template <typename Rule, typename Kind>
Parsed<Kind> parse_with(std::string_view text, std::string_view part, std::size_t max_nesting,
                        int first_line = 1) {
  Builder<Kind> builder{text, max_nesting, first_line};
  peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*> in(
      part.data(), part.data() + part.size(), "");
  try {
    attempt<expect<"something else", Rule>, BuildControl>(in, builder);
    return {std::move(builder.stack), std::nullopt, in.current()};
  } catch (Diagnostic& mistake) {
    return {{}, std::move(mistake), part.data()};
  }
}

}  // namespace dimly::grammar
