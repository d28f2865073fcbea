#include "pith/commands/all_commands.h"

namespace pith {

void add_sorted_set_commands(CommandTable& /*table*/) {}

}  // namespace pith
