/* Whether recording is paused, for wrappers that keep sums, which the collector cannot cut at a
 * pause as it does events. The later of the user's command and this process's own call holds. */
#pragma once

#include <stdbool.h>

void pause_note(bool paused, bool for_good);
