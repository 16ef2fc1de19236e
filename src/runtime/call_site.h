/* The runtime's half of wire/call_site.h. runtime/probe.h declares its entry. */
#pragma once

void call_site_reset_after_fork(void);
