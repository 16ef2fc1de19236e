/* Carries out what `sonde command` asks. */
#pragma once

#include "collect/collector.h"

void commands_serve(struct collector *collector);
