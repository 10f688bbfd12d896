// The bench's view of the coprocessor, which has no I/O of its own.
//
//   step cycle address registers zero carry       the active bank afterwards, sF on top
//   command cycle accumulator flag destination    the strobe's cycle, and the state afterwards
//
// The second controller's addresses follow the first's.

ucurve_core core (
    .clk(clk), .reset(reset), .start(start), .busy(busy), .host_address(host_address),
    .host_write(host_write), .host_in(host_in), .host_out(host_out)
);

task feed(input [63:0] port, input [63:0] value);
    begin
    end
endtask

// A step is printed two cycles after it began, so those of both controllers come in order.
`define UCURVE_TRACE(commander, block, first_address) \
    always @(posedge clk) begin : block \
        reg [63:0]  began; \
        reg [127:0] active_bank; \
        reg         has_completed; \
        integer     began_at, number; \
        if (tracing && has_completed) begin \
            for (number = 0; number < 16; number = number + 1) \
                active_bank[8 * number +: 8] = \
                    commander.controller.registers[16 * commander.controller.bank + number]; \
            $display("step %0h %0h %0h %0h %0h", began, began_at, active_bank, \
                     commander.controller.zero, commander.controller.carry); \
        end \
        if (commander.controller.first_clock) begin \
            began <= cycle; \
            began_at <= first_address + {20'd0, commander.address} % `UCURVE_PROGRAM_DEPTH; \
        end \
        has_completed <= commander.controller.completes; \
    end

`UCURVE_TRACE(core.first, first_steps, 0)
`ifdef UCURVE_SECOND_CONTROLLER
`UCURVE_TRACE(core.second, second_steps, `UCURVE_PROGRAM_DEPTH)
`endif

reg [63:0] strobed;
reg        has_finished = 1'b0;
reg [$clog2(`UCURVE_REGISTERS)-1:0] written;

always @(posedge clk) begin
    if (tracing && has_finished)
        $display("command %0h %0h %0h %0h", strobed, core.datapath.accumulator, core.flag,
                 written == 0 ? {`UCURVE_DEGREE{1'b0}} : core.datapath.array.words[written]);
    if (core.strobe && !core.running) strobed <= cycle;
    has_finished <= core.datapath.finishes;
    written <= core.datapath.destination;
end

// For the waves: the address of the instruction at work.
`define UCURVE_PC(commander, name, held) \
    reg  [$clog2(`UCURVE_PROGRAM_DEPTH)-1:0] held; \
    wire [$clog2(`UCURVE_PROGRAM_DEPTH)-1:0] name = commander.controller.first_clock \
        ? commander.address[$clog2(`UCURVE_PROGRAM_DEPTH)-1:0] : held; \
    always @(posedge clk) held <= name;

`UCURVE_PC(core.first, pc, earlier_pc)
`ifdef UCURVE_SECOND_CONTROLLER
`UCURVE_PC(core.second, pc_1, earlier_pc_1)
`endif
