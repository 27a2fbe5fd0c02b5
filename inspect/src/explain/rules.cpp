#include "explain/rules.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "numbers.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

/// "dx = g * y" has the input "x" and the formula "g * y".
struct Clause {
  std::string input;
  std::string formula;
};

bool is_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t end_of_word(std::string_view words, std::size_t at) {
  while (at < words.size() && is_letter(words[at])) ++at;
  return at;
}

bool starts_clause(std::string_view rest) {
  return rest.starts_with('d') && rest.substr(end_of_word(rest, 0)).starts_with(" = ");
}

/// None for a rule in prose.
std::vector<Clause> clauses_of(std::string_view rule) {
  std::vector<Clause> clauses;
  while (starts_clause(rule)) {
    const std::size_t equals = rule.find(" = ");
    std::size_t end = equals;
    do {
      end = rule.find_first_of(",;", end + 1);
    } while (end != std::string_view::npos && !starts_clause(rule.substr(std::min(end + 2, rule.size()))));
    clauses.push_back(
        {std::string(rule.substr(1, equals - 1)), std::string(rule.substr(0, end).substr(equals + 3))});
    rule = end == std::string_view::npos ? std::string_view() : rule.substr(end + 2);
  }
  return clauses;
}

std::string_view rule_of(const Op& op) { return op.derivative ? op.derivative : ""; }

/// Most rules have a clause for each input, in order. These do not.
std::vector<std::string> symbols_of(const Op& op) {
  static const std::pair<std::vector<std::string_view>, std::vector<std::string>> exceptions[] = {
      {{"add", "sub"}, {"a", "b", "alpha"}},
      {{"addcmul", "addcdiv"}, {"x", "a", "b", "value"}},
      {{"maximum", "minimum"}, {"a", "b"}},
      {{"where"}, {"condition", "a", "b"}},
      {{"masked_fill"}, {"x", "mask", "value"}},
      {{"clamp", "clamp_by_tensors"}, {"x", "min", "max"}},
      {{"clamp_min"}, {"x", "min"}},
      {{"clamp_max"}, {"x", "max"}},
      {{"embedding"}, {"indices", "weight"}},
      {{"index_select", "gather"}, {"x", "indices"}},
      {{"index_add", "index_copy", "scatter", "scatter_add"}, {"x", "indices", "source"}},
      {{"batch_norm"}, {"x", "weight", "bias", "running_mean", "running_var"}},
      {{"scaled_dot_product_attention"}, {"query", "key", "value", "mask"}},
      {{"cross_entropy"}, {"logits", "label"}},
      {{"nll_loss"}, {"x", "label", "weight"}},
  };
  for (const auto& [ops, symbols] : exceptions) {
    if (std::ranges::find(ops, op.name) != ops.end()) return symbols;
  }
  std::vector<std::string> symbols;
  for (Clause& clause : clauses_of(rule_of(op))) symbols.push_back(std::move(clause.input));
  return symbols;
}

/// "MseLoss"
std::string title_of(std::string_view name) {
  std::string title;
  bool starts_word = true;
  for (const char c : name) {
    if (c != '_') title += starts_word ? static_cast<char>(std::toupper(static_cast<unsigned char>(c))) : c;
    starts_word = c == '_';
  }
  return title;
}

void erase_first(std::string& words, const std::string& part) {
  if (const std::size_t at = words.find(part); at != std::string::npos) words.erase(at, part.size());
}

std::string bracketed(std::string number) {
  return number.starts_with('-') ? "(" + number + ")" : std::move(number);
}

/// Fills in the formulas of one call.
class Substitution {
 public:
  explicit Substitution(const Case& call) : call_(call), symbols_(symbols_of(*call.op)) {}

  const Term* input(std::string_view symbol) const {
    const auto at = static_cast<std::size_t>(std::ranges::find(symbols_, symbol) - symbols_.begin());
    const bool is_given = at < symbols_.size() && at < call_.inputs.size() && !call_.inputs[at].name.empty();
    return is_given ? &call_.inputs[at] : nullptr;
  }

  std::optional<double> setting(std::string_view name) const {
    const auto found =
        std::ranges::find_if(call_.settings, [&](const OpSetting& s) { return s.name == name; });
    return found == call_.settings.end() ? std::nullopt : std::optional(found->value);
  }

  /// A factor that the call left out is 1.
  std::string without_absent(std::string formula) const {
    for (const std::string& symbol : symbols_) {
      if (input(symbol) || setting(symbol)) continue;
      erase_first(formula, symbol + " * ");
      erase_first(formula, " * " + symbol);
    }
    return formula;
  }

  std::string with_names(std::string_view formula) const {
    return replaced(formula, [&](std::string_view word) {
      if (word == "g" && has_term_named("g")) return std::string("(incoming g)");
      const Term* term = term_of(word);
      return term ? bracketed(term->name) : std::string(word);
    });
  }

  /// Empty unless it is all arithmetic on a few values.
  std::string with_values(std::string_view formula) const {
    bool fits = true;
    const std::string filled = replaced(formula, [&](std::string_view word) {
      if (word == "where" || word == "else" || word == "T" || word == "pi") return std::string(word);
      const Term* term = term_of(word);
      const Picture value = word == "g" ? call_.gradient : (term ? term->value : nullptr);
      fits = fits && is_short(value);
      return fits ? bracketed(value->text) : std::string();
    });
    return fits ? filled : std::string();
  }

 private:
  bool has_term_named(std::string_view name) const {
    return std::ranges::count(call_.inputs, name, &Term::name) > 0 ||
           std::ranges::count(call_.results, name, &Term::name) > 0;
  }

  const Term* term_of(std::string_view symbol) const {
    const bool is_result = symbol == result_symbol(*call_.op) && !call_.results.empty();
    return is_result ? call_.results.data() : input(symbol);
  }

  /// Settings become numbers; numbers, functions and what follows "the" stay; `replace` gets other words.
  template <class Replace>
  std::string replaced(std::string_view formula, const Replace& replace) const {
    std::string filled;
    for (std::size_t at = 0; at < formula.size();) {
      const std::size_t end = std::max(end_of_word(formula, at), at + 1);
      const std::string_view word = formula.substr(at, end - at);
      const bool stays = std::isalpha(static_cast<unsigned char>(word[0])) == 0 ||
                         formula.substr(end).starts_with('(') || formula.substr(0, at).ends_with("the ");
      const std::optional<double> number = setting(word);
      const std::string piece =
          stays ? std::string(word) : (number ? bracketed(number_text(*number)) : replace(word));
      const bool is_bracketed_twice =
          piece.starts_with("(-") && filled.ends_with('(') && formula.substr(end).starts_with(')');
      filled += is_bracketed_twice ? piece.substr(1, piece.size() - 2) : piece;
      at = end;
    }
    return filled;
  }

  const Case& call_;
  std::vector<std::string> symbols_;
};

/// For `sum` and `mean`.
std::string spread_rule(const Case& call, bool divides) {
  const std::int64_t results = count_in(call.gradient);
  const std::int64_t n = results == 0 ? 0 : count_in(call.inputs[0].sent) / results;
  const char* whose = results == 1 ? "g" : "its result's g";
  if (n == 0) return "there is no input to get g";
  if (n == 1) return text("the one input gets all of {}", whose);
  return text("each of the {} inputs gets {} of {}", n, divides ? text("1/{}", n) : "all", whose);
}

std::string worked_clause(const Term& input, const std::string& formula, const Substitution& substitution) {
  std::string latest = substitution.with_names(formula);
  std::string worked = text("{} gets {}", input.name, latest);
  const std::string values = substitution.with_values(formula);
  if (values.empty()) return worked;
  const std::string result = is_short(input.sent) ? input.sent->text : values;
  for (const std::string& form : {values == bracketed(result) ? result : values, result}) {
    if (std::exchange(latest, form) != form) worked += " = " + form;
  }
  return worked;
}

std::string worked_formulas(const Case& call) {
  const Substitution substitution(call);
  std::string_view rule = rule_of(*call.op);
  const std::size_t for_mean = rule.find(", over N for ");
  const bool divides = for_mean != std::string_view::npos && substitution.setting("N");
  rule = rule.substr(0, for_mean);

  const std::vector<Clause> clauses = clauses_of(rule);
  const bool has_helpers = rule.find("; with ") != std::string_view::npos;
  std::string worked;
  for (const Clause& clause : has_helpers ? std::vector<Clause>() : clauses) {
    const Term* input = substitution.input(clause.input);
    if (!input || !input->sent) continue;
    const std::string formula = substitution.without_absent(clause.formula) + (divides ? " / N" : "");
    worked += (worked.empty() ? "" : "; ") + worked_clause(*input, formula, substitution);
  }
  return worked.empty() ? std::string(rule_of(*call.op)) : worked;
}

std::string joined_names(const std::vector<Term>& terms) {
  constexpr std::size_t most_names = 8;
  std::vector<std::string_view> names;
  for (const Term& term : terms) {
    if (!term.name.empty()) names.emplace_back(term.name);
  }
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_names); ++i)
    list += text("{}{}", i > 0 ? ", " : "", names[i]);
  return names.size() > most_names ? text("{}, and {} more", list, names.size() - most_names) : list;
}

/// ", p=2"
std::string settings_text(const Case& call) {
  std::string settings;
  for (const OpSetting& setting : call.settings) {
    const bool is_in_rule = rule_of(*call.op).find(setting.name) != std::string_view::npos;
    if (setting.name == std::string_view("dim") || (is_in_rule && setting.name != std::string_view("N")))
      settings += text(", {}={}", setting.name, number_text(setting.value));
  }
  return settings;
}

}  // namespace

std::string input_symbol(const Op& op, int input) {
  const std::vector<std::string> symbols = symbols_of(op);
  return input < std::ssize(symbols) ? symbols[input] : text("input {}", input);
}

std::string_view result_symbol(const Op& op) { return rule_of(op).starts_with("dy = ") ? "result" : "y"; }

std::string general_rule(const Case& call) {
  const Substitution substitution(call);
  std::string symbols;
  for (const std::string& symbol : symbols_of(*call.op)) {
    if (substitution.input(symbol) || substitution.setting(symbol))
      symbols += (symbols.empty() ? "" : ", ") + symbol;
  }
  if (symbols.empty()) return std::string(rule_of(*call.op));
  const bool lacks_alpha =
      input_symbol(*call.op, 2) == "alpha" && !substitution.input("alpha") && !substitution.setting("alpha");
  return text("for {} = {}({}): {}{}", result_symbol(*call.op), call.op->name, symbols, rule_of(*call.op),
              lacks_alpha ? ", with alpha = 1" : "");
}

std::string worked_rule(const Case& call) {
  const std::string_view rule = rule_of(*call.op);
  const bool spreads = rule.ends_with("for each of the N inputs") && call.gradient && !call.inputs.empty() &&
                       call.inputs[0].sent;
  return text("{}: {}", title_of(call.op->name),
              spreads ? spread_rule(call, rule.starts_with("dx = g / N")) : worked_formulas(call));
}

std::string call_text(const Case& call) {
  return text("{} = {}({}{})", joined_names(call.results), call.op->name, joined_names(call.inputs),
              settings_text(call));
}

std::string op_text(const Case& call) {
  std::vector<Term> inputs = call.inputs;
  const std::string settings = settings_text(call);
  if (settings.empty() && std::ranges::count(inputs, true, &Term::is_number) == 0) return call.op->name;
  for (Term& input : inputs) {
    if (!input.is_number && !input.name.empty()) input.name = "_";
  }
  return text("{}({}{})", call.op->name, joined_names(inputs), settings);
}

}  // namespace reel::inspect
