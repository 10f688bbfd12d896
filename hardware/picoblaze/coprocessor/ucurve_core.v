// The coprocessor: a GF(2^m) datapath, and one or two controllers that command it in turn.
//
// The host's memories are each controller's program, and then the register array, whose word n is
// register rn. A run ends in the last cycle of a command with `stop`, or when the first
// controller returns from a subroutine that the host started.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_core (
    input  wire        clk,
    input  wire        reset,
    input  wire        start,
    output reg         busy = 1'b0,
    input  wire [20:0] host_address,
    input  wire        host_write,
    input  wire [31:0] host_in,
    output wire [31:0] host_out
);
    localparam DEGREE = `UCURVE_DEGREE;
    localparam WORD_BITS = DEGREE > 18 ? DEGREE : 18;

    wire [1:0]           memory;
    wire [15:0]          address;
    wire                 write;
    wire [WORD_BITS-1:0] word_in;
    wire [DEGREE-1:0]    register_out;
    reg                  reads_data;

    ucurve_host #(.WORD_BITS(WORD_BITS)) host (
        .clk(clk), .busy(busy), .host_address(host_address), .host_write(host_write),
        .host_in(host_in), .host_out(host_out),
        .memory(memory), .address(address), .write(write), .word_in(word_in),
        .word_out(reads_data ? {{WORD_BITS - DEGREE{1'b0}}, register_out} : {WORD_BITS{1'b0}})
    );

    wire        running, flag, stops, first_strobe, returns;
    wire [7:0]  status = {6'd0, running, flag};
    wire [15:0] first_command;

    ucurve_commander #(.FILE(`UCURVE_PROGRAM_FILE)) first (
        .clk(clk), .reset(!busy), .start_address(host_in[11:0]),
        .command(first_command), .strobe(first_strobe), .returns(returns), .status(status),
        .host_write(write && memory == 2'd0), .host_address(address), .host_in(word_in[17:0])
    );

`ifdef UCURVE_SECOND_CONTROLLER
    localparam [1:0] DATA = 2'd2;

    // The second starts a cycle late, and so begins its instructions in the odd cycles.
    reg         was_busy, is_odd_cycle;
    reg  [11:0] entry;
    wire [15:0] second_command;
    wire        second_strobe, unused_return;

    always @(posedge clk) begin
        was_busy <= busy;
        is_odd_cycle <= busy && !is_odd_cycle;
        entry <= host_in[11:0];
    end

    ucurve_commander #(.FILE(`UCURVE_PROGRAM_1_FILE)) second (
        .clk(clk), .reset(!busy || !was_busy), .start_address(entry),
        .command(second_command), .strobe(second_strobe), .returns(unused_return), .status(status),
        .host_write(write && memory == 2'd1), .host_address(address), .host_in(word_in[17:0])
    );

    wire [15:0] next_command = is_odd_cycle ? second_command : first_command;
    wire        strobe = first_strobe || second_strobe;
`else
    localparam [1:0] DATA = 2'd1;

    wire [15:0] next_command = first_command;
    wire        strobe = first_strobe;
`endif

    ucurve_datapath datapath (
        .clk(clk), .busy(busy), .next_command(next_command), .strobe(strobe),
        .running(running), .flag(flag), .stops(stops),
        .host_write(write && memory == DATA), .host_address(address),
        .host_in(word_in[DEGREE-1:0]), .host_out(register_out)
    );

    always @(posedge clk) begin
        busy <= !reset && (busy ? !stops && !returns : start);
        reads_data <= memory == DATA;
    end
endmodule

`default_nettype wire
