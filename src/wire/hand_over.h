/* How libVT.so gives a program over to Sonde: it runs Sonde under the library's own name, with the
 * program's file and then all the program's words, the 0th too. */
#pragma once

#define HAND_OVER_LIBRARY "libVT.so"
