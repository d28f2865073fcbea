#include "pith/commands/all_commands.h"

namespace pith {

void add_hash_commands(CommandTable& /*table*/) {}

}  // namespace pith
