#include "cli/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace tutti::cli {
namespace {

/// How far a command line has got.
struct LinePlace {
  const Syntax* command;
  /// The option whose value comes next.
  const Syntax::Argument* option = nullptr;
  std::size_t positionals = 0;
  bool options_ended = false;

  bool is_option(std::string_view word) const { return !options_ended && word.starts_with('-'); }

  const Syntax::Argument* option_with_value(std::string_view name) const {
    const auto found = std::ranges::find(command->options, name, &Syntax::Argument::name);
    return found != command->options.end() && found->value ? &*found : nullptr;
  }

  void pass(const std::string& word) {
    const auto inner = std::ranges::find(command->commands, word, &Syntax::name);
    if (option != nullptr) {
      option = nullptr;
    } else if (inner != command->commands.end()) {
      command = &*inner;
    } else if (is_option(word) && word != "-") {
      options_ended = word == "--";
      option = option_with_value(word);
    } else {
      ++positionals;
    }
  }

  const Syntax::Argument* next_positional() const {
    const auto& all = command->positionals;
    if (positionals < all.size()) return &all[positionals];
    return !all.empty() && all.back().repeats ? &all.back() : nullptr;
  }
};

template <class Named>
std::string offer_names(const std::vector<Named>& candidates, std::string_view start) {
  std::string answer = "words\n";
  for (const Named& each : candidates) {
    std::string help = each.help;
    std::ranges::replace(help, '\n', ' ');
    if (each.name.starts_with(start)) answer += fmt::format("{}\t{}\n", each.name, help);
  }
  return answer;
}

std::string offer_values(const Syntax::Argument* argument, std::string_view start) {
  if (argument == nullptr) return "words\n";
  const std::string& value = argument->value.value();
  if (value == "DIR" || value == "RUN") return "folders\n";
  if (value.find('|') == std::string::npos) {
    const bool file = value.starts_with("FILE") || value == "PATH" || value == "MODEL";
    return file || !argument->name.starts_with('-') ? "files\n" : "words\n";
  }
  std::vector<Syntax::Argument> choices;
  std::istringstream listed(value);
  for (std::string choice; std::getline(listed, choice, '|');) choices.push_back({choice});
  return offer_names(choices, start);
}

}  // namespace

std::string complete(const Syntax& program, const std::vector<std::string>& words) {
  LinePlace place{&program};
  for (std::size_t i = 0; i + 1 < words.size(); ++i) place.pass(words[i]);
  const std::string_view word = words.back();
  if (place.option != nullptr) return offer_values(place.option, word);
  if (place.is_option(word)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) return offer_names(place.command->options, word);
    return offer_values(place.option_with_value(word.substr(0, equals)), word.substr(equals + 1));
  }
  if (!place.command->commands.empty()) return offer_names(place.command->commands, word);
  const Syntax::Argument* positional = place.next_positional();
  return positional != nullptr ? offer_values(positional, word)
                               : offer_names(place.command->options, word);
}

}  // namespace tutti::cli
