#include "tools/command.hpp"

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

std::map<std::string, Command>& CommandTable() {
  static std::map<std::string, Command> table;
  return table;
}

}  // namespace

CommandRegistration::CommandRegistration(const Command& command) {
  Command& registered = CommandTable().emplace(command.name, command).first->second;
  for (std::string& flag : registered.flags) {
    const size_t colon = flag.find(": ");
    if (colon != std::string::npos) {
      registered.meanings[flag.substr(0, colon)] = flag.substr(colon + 2);
      flag.erase(colon);
    }
  }
}

const std::map<std::string, Command>& Commands() { return CommandTable(); }

const Command& FindCommand(const std::string& name) {
  if (Commands().count(name) == 0) {
    std::vector<std::string> names;
    for (const auto& entry : Commands()) {
      names.push_back(entry.first);
    }
    Fail("there is no command \"{}\".{} `doppio help` lists them.", name, DidYouMean(name, names));
  }
  return Commands().at(name);
}

}  // namespace caffe
