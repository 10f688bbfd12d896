// Drives caliptra_engine.sv. Each line of the standard input is a request, and gets one line back.
// All numbers are hexadecimal.
//
//   write REGISTER VALUE
//   key VALUE
//   sum VALUE               what the adder still holds
//   allow_restart
//   read REGISTER           answers with the value
//   run COMMAND REGISTER    addresses the register meanwhile, and answers with the busy cycles
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

#include "Vcaliptra_engine.h"
#include "verilated.h"

namespace {

const int DATA_WORDS = 576 / 32;
const int REGISTER_WORDS = 384 / 32;
const int LONGEST_WAIT = 10;  // from a command to the first busy cycle

void tick(Vcaliptra_engine& engine) {
    engine.clk = 0;
    engine.eval();
    engine.clk = 1;
    engine.eval();
    if (Verilated::gotFinish()) std::exit(1);  // the model has printed why
}

unsigned next_number() {
    unsigned number = 0;
    std::cin >> std::hex >> number;
    return number;
}

void write_next_value(Vcaliptra_engine& engine, CData& strobe) {
    std::string digits;
    std::cin >> digits;
    digits.insert(0, 8 * DATA_WORDS - digits.size(), '0');
    for (int n = 0; n < DATA_WORDS; n++) {
        engine.host_data[n] = std::stoul(digits.substr(8 * (DATA_WORDS - 1 - n), 8), nullptr, 16);
    }
    strobe = 1;
    tick(engine);
    strobe = 0;
}

unsigned run(Vcaliptra_engine& engine, unsigned command) {
    engine.command = command;
    tick(engine);
    engine.command = 0;
    for (int n = 0; n < LONGEST_WAIT && !engine.busy; n++) tick(engine);
    unsigned cycles = 0;
    for (; engine.busy; cycles++) tick(engine);
    return cycles;
}

}  // namespace

int main() {
    Vcaliptra_engine engine;
    engine.reset_n = 0;
    tick(engine);
    engine.reset_n = 1;

    for (std::string request; std::cin >> request;) {
        if (request == "write") {
            engine.host_address = next_number();
            write_next_value(engine, engine.write_register);
        } else if (request == "key") {
            write_next_value(engine, engine.write_key);
        } else if (request == "sum") {
            write_next_value(engine, engine.write_sum);
        } else if (request == "allow_restart") {
            engine.allow_restart = 1;
        } else if (request == "read") {
            engine.host_address = next_number();
            engine.eval();
            for (int n = REGISTER_WORDS - 1; n >= 0; n--) std::printf("%08x", engine.read_data[n]);
        } else if (request == "run") {
            const unsigned command = next_number();
            engine.host_address = next_number();
            std::printf("%x", run(engine, command));
        } else {
            std::printf("error: unknown request %s", request.c_str());
        }
        std::printf("\n");
        std::fflush(stdout);
    }
    engine.final();
}
