// A PicoBlaze with its program memory, which the host can write as memory 0.
//
// A run ends with a jump to itself, if `may_stop` is high in that jump's second clock. Hold it low
// for as long as the program should wait there for an interrupt.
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
    output wire [31:0] host_out,

    output wire [7:0]  port_id,
    output wire [7:0]  out_port,
    input  wire [7:0]  in_port,
    output wire        write_strobe,
    output wire        k_write_strobe,
    output wire        read_strobe,
    input  wire        interrupt_request,  // a top module's ports must avoid words of C++
    output wire        interrupt_ack,
    input  wire        may_stop
);
    localparam ADDRESS_BITS = $clog2(`UCURVE_PROGRAM_DEPTH);

    wire [1:0]  memory;
    wire [15:0] word_address;
    wire        write;
    wire [17:0] word_in;

    ucurve_host #(.WORD_BITS(18)) host (
        .clk(clk), .busy(busy), .host_address(host_address), .host_write(host_write),
        .host_in(host_in), .host_out(host_out),
        .memory(memory), .address(word_address), .write(write), .word_in(word_in), .word_out(18'd0)
    );

    wire [11:0]             address;
    wire [ADDRESS_BITS-1:0] fetch_address = address[ADDRESS_BITS-1:0];
    wire [17:0]             instruction;
    wire                    jumped_to_itself, unused_underflow;

    ucurve_memory #(
        .WIDTH(18), .DEPTH(`UCURVE_PROGRAM_DEPTH), .FILE(`UCURVE_PROGRAM_FILE)
    ) program_memory (
        .clk(clk), .write(write && memory == 2'd0 && word_address < `UCURVE_PROGRAM_DEPTH),
        .write_address(word_address[ADDRESS_BITS-1:0]), .write_word(word_in),
        .read(1'b1), .read_addresses(fetch_address), .read_words(instruction)
    );

    ucurve_controller #(
        .KCPSM6(`UCURVE_KCPSM6), .SCRATCHPAD(`UCURVE_SCRATCHPAD),
        .INTERRUPT_VECTOR(`UCURVE_INTERRUPT_VECTOR), .HWBUILD(`UCURVE_HWBUILD)
    ) controller (
        .clk(clk), .reset(!busy), .address(address), .instruction(instruction),
        .port_id(port_id), .out_port(out_port), .in_port(in_port),
        .write_strobe(write_strobe), .k_write_strobe(k_write_strobe), .read_strobe(read_strobe),
        .interrupt(interrupt_request), .interrupt_ack(interrupt_ack),
        .start_address(host_in[11:0]), .jumped_to_itself(jumped_to_itself),
        .underflowed(unused_underflow)
    );

    always @(posedge clk) busy <= !reset && (busy ? !(jumped_to_itself && may_stop) : start);

    wire unused = &{1'b0, address};  // a smaller memory ignores the top bits
endmodule

`default_nettype wire
