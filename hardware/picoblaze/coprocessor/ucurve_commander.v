// One of the coprocessor's controllers, with its program memory. Each OUTPUT is a command.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_commander #(
    parameter FILE = ""
) (
    input  wire        clk,
    input  wire        reset,
    input  wire [11:0] start_address,
    output wire [15:0] command,  // in both clocks of an OUTPUT
    output wire        strobe,   // in the second
    output wire        returns,  // to the host, which started a subroutine
    input  wire [7:0]  status,   // for an INPUT from any port

    input  wire        host_write,
    input  wire [15:0] host_address,
    input  wire [17:0] host_in
);
    localparam ADDRESS_BITS = $clog2(`UCURVE_PROGRAM_DEPTH);

    wire [11:0]             address;
    wire [ADDRESS_BITS-1:0] fetch_address = address[ADDRESS_BITS-1:0];
    wire [17:0]             instruction;
    wire [3:0]              unused_outputs;

    ucurve_memory #(.WIDTH(18), .DEPTH(`UCURVE_PROGRAM_DEPTH), .FILE(FILE)) program_memory (
        .clk(clk), .write(host_write && host_address < `UCURVE_PROGRAM_DEPTH),
        .write_address(host_address[ADDRESS_BITS-1:0]), .write_word(host_in),
        .read(1'b1), .read_addresses(fetch_address), .read_words(instruction)
    );

    ucurve_controller #(
        .KCPSM6(`UCURVE_KCPSM6), .SCRATCHPAD(`UCURVE_SCRATCHPAD),
        .INTERRUPT_VECTOR(`UCURVE_INTERRUPT_VECTOR), .HWBUILD(`UCURVE_HWBUILD)
    ) controller (
        .clk(clk), .reset(reset), .address(address), .instruction(instruction),
        .port_id(command[15:8]), .out_port(command[7:0]), .in_port(status), .write_strobe(strobe),
        .k_write_strobe(unused_outputs[0]), .read_strobe(unused_outputs[1]),
        .interrupt(1'b0), .interrupt_ack(unused_outputs[2]),
        .start_address(start_address), .jumped_to_itself(unused_outputs[3]), .underflowed(returns)
    );

    wire unused = &{1'b0, address};  // a smaller memory ignores the top bits
endmodule

`default_nettype wire
