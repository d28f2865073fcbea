#include "pith/commands/all_commands.h"

namespace pith {

void add_sort_commands(CommandTable& /*table*/) {}

}  // namespace pith
