#include "pith/commands/all_commands.h"

namespace pith {

void add_hyperloglog_commands(CommandTable& /*table*/) {}

}  // namespace pith
