// The host of a Verilated `ucurve_core`: two evaluations a cycle, and no test bench in between.
//
// Standard input has lines of `ucurve_bench.v`'s jobs.txt, with the letters W, E, S and C, and
//
//   O port value    expect that a PicoBlaze last wrote this there
//   T 0 0           print the seconds of CPU time since the last T
#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "Vucurve_core.h"

int main() {
    Vucurve_core core;
    uint64_t first, second, cycles = 0, ports[256] = {};
    auto tick = [&] {
        core.clk = 0;
        core.eval();
        core.clk = 1;
        core.eval();
#ifdef HAS_PORTS
        core.may_stop = 1;
        if (core.write_strobe) ports[core.port_id] = core.out_port;
#endif
    };
    core.reset = 1;
    for (int n = 0; n < 4; n++) tick();
    core.reset = 0;

    char letter;
    std::clock_t began = std::clock();
    while (std::scanf(" %c %" SCNx64 " %" SCNx64, &letter, &first, &second) == 3) {
        core.host_address = first & 0x1fffff;
        core.host_in = letter == 'S' ? first : second;
        core.host_write = letter == 'W';
        core.start = letter == 'S';
        tick();
        core.host_write = core.start = 0;
        if (letter == 'S') {
            for (cycles = 0; core.busy && cycles < second; cycles++) tick();
            for (int n = 0; n < 4; n++) tick();
        } else if (letter == 'T') {
            std::printf("%f\n", double(std::clock() - began) / CLOCKS_PER_SEC);
            began = std::clock();
        } else if (letter != 'W') {
            uint64_t found = letter == 'C' ? cycles : letter == 'O' ? ports[first] : core.host_out;
            if (found == second) continue;
            std::fprintf(stderr, "%c %" PRIx64 ": %" PRIx64 ", and not %" PRIx64 "\n", letter, first,
                         found, second);
            return 1;
        }
    }
}
