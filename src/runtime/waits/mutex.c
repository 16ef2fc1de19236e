#include "runtime/probe.h"
