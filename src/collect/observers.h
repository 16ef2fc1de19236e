/* Starts the observers that a run's sources need. */
#pragma once

#include "collect/collector.h"

/* After the samplers are open, and before the program runs. */
void observers_start(struct collector *collector);
