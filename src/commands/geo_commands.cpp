#include "pith/commands/all_commands.h"

namespace pith {

void add_geo_commands(CommandTable& /*table*/) {}

}  // namespace pith
