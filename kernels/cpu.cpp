// The CPU's entry points. The build compiles this file once for each instruction set, and ENTRY keeps the names apart.
#include "layout/launch.h"
#include "scene.h"
#include "transcendental.h"
