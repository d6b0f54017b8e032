// Scripts that teach shells the commands and their flags, made from the table of commands.
#include <map>
#include <string>
#include <vector>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "proto/caffe.pb.h"
#include "tools/command.hpp"
#include "tools/terminal/help.hpp"

namespace caffe {
namespace {

bool IsSwitch(const std::string& flag) {
  return gflags::GetCommandLineFlagInfoOrDie(flag.c_str()).type == "bool";
}

std::string SolverAssignments() {
  std::vector<std::string> fields;
  for (int i = 0; i < SolverParameter::descriptor()->field_count(); ++i) {
    const std::string& name = SolverParameter::descriptor()->field(i)->name();
    if (name != "source_location") {
      fields.push_back(name + "=");
    }
  }
  return fmt::format("{}", fmt::join(fields, " "));
}

// What a flag's value may be, with spaces between. Any other flag is offered files.
const std::map<std::string, std::string>& FlagChoices() {
  static const std::map<std::string, std::string> kChoices = {
      {"ap_version", "11point MaxIntegral Integral"},
      {"backend", "lmdb leveldb"},
      {"channel_order", "BGR RGB"},
      {"encode_type", "png jpg bmp"},
      {"phase", "TRAIN TEST"},
      {"rankdir", "TB BT LR RL"},
      {"set", SolverAssignments()},
      {"sighup_effect", "stop snapshot none"},
      {"sigint_effect", "stop snapshot none"},
  };
  return kChoices;
}

std::string CommandNames() {
  std::string names;
  for (const auto& [name, command] : Commands()) {
    names += name + " ";
  }
  return names + "help";
}

// `text` with a backslash before each of `special`.
std::string Backslashed(const std::string& text, const std::string& special) {
  std::string escaped;
  for (const char c : text) {
    escaped += special.find(c) == std::string::npos ? std::string(1, c) : std::string{'\\', c};
  }
  return escaped;
}

std::string ZshWord(const std::string& text) { return "\"" + Backslashed(text, "\"\\$`") + "\""; }

std::string FishWord(const std::string& text) { return "\"" + Backslashed(text, "\"\\$") + "\""; }

std::string BashCompletion() {
  std::string flags;
  for (const auto& [name, command] : Commands()) {
    flags += fmt::format("      {}) words='", name);
    for (const std::string& flag : command.flags) {
      flags += "--" + flag + " ";
    }
    flags += "--plugin --help' ;;\n";
  }
  std::string values;
  for (const auto& [flag, choices] : FlagChoices()) {
    values += fmt::format("      --{}) words='{}' ;;\n", flag, choices);
  }
  return fmt::format(R"script(_doppio() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  # Bash makes a word of the = in --flag=value.
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if ((COMP_CWORD == 1)) || [[ $before == help ]]; then
    words='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case $before in
      completion) words='bash zsh fish' ;;
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then
    compopt -o nospace 2>/dev/null
  fi
  return 0
}}
complete -o default -F _doppio doppio caffe
)script",
                     CommandNames(), flags, values);
}

std::string ZshSpecification(const Command& command, const std::string& flag) {
  const std::string meaning = Backslashed(FlagMeaning(command, flag), "[]");
  if (IsSwitch(flag)) {
    return fmt::format("--{}[{}]", flag, meaning);
  }
  const auto choices = FlagChoices().find(flag);
  if (choices == FlagChoices().end()) {
    return fmt::format("--{0}=[{1}]:{0}:_files", flag, meaning);
  }
  return flag == "set"
             ? fmt::format("*--set=[{}]:field:compadd -Q -S '' {}", meaning, choices->second)
             : fmt::format("--{0}=[{1}]:{0}:({2})", flag, meaning, choices->second);
}

std::string ZshCompletion() {
  std::string summaries;
  std::string cases;
  for (const auto& [name, command] : Commands()) {
    summaries += fmt::format("    {}\n", ZshWord(name + ":" + command.summary));
    cases += fmt::format("    {}) _arguments", name);
    for (const std::string& flag : command.flags) {
      cases += " \\\n      " + ZshWord(ZshSpecification(command, flag));
    }
    cases += name == "completion" ? " '1:shell:(bash zsh fish)' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(R"script(#compdef doppio caffe
_doppio() {{
  local -a subcommands=(
{}    "help:Show a command's flags, and an example"
  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
# The file is either loaded as the function, or sourced.
if [[ $funcstack[1] == _doppio ]]; then
  _doppio "$@"
else
  compdef _doppio doppio caffe
fi
)script",
                     summaries, cases);
}

std::string FishCompletion() {
  std::string script =
      "complete -c caffe -w doppio\n"
      "complete -c doppio -f -n '__fish_seen_subcommand_from completion' -a 'bash zsh fish'\n";
  for (const auto& [name, command] : Commands()) {
    script += fmt::format(
        "complete -c doppio -f -n '__fish_use_subcommand; or __fish_seen_subcommand_from help' "
        "-a {} -d {}\n",
        name, FishWord(command.summary));
    for (const std::string& flag : command.flags) {
      const auto choices = FlagChoices().find(flag);
      const std::string value = choices != FlagChoices().end()
                                    ? " -x -a " + FishWord(choices->second)
                                : IsSwitch(flag) ? ""
                                                 : " -r";
      script +=
          fmt::format("complete -c doppio -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                      name, flag, value, FishWord(FlagMeaning(command, flag)));
    }
  }
  return script;
}

void RunCompletion(const Operands& operands) {
  const std::map<std::string, std::string (*)()> scripts = {
      {"bash", BashCompletion}, {"zsh", ZshCompletion}, {"fish", FishCompletion}};
  DOPPIO_REQUIRE(scripts.count(operands[0]) > 0,
                 "there is completion for bash, zsh and fish, not for \"{}\".", operands[0]);
  fmt::print("{}", scripts.at(operands[0])());
}

const CommandRegistration kCompletionCommand({
    "completion",
    "Print the script with which a shell completes commands and flags",
    "bash|zsh|fish",
    {},
    "bash >> ~/.bash_completion",
    RunCompletion,
});

}  // namespace
}  // namespace caffe
