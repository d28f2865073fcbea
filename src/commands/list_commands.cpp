#include "pith/commands/all_commands.h"

namespace pith {

void add_list_commands(CommandTable& /*table*/) {}

}  // namespace pith
