// The core on an iCE40: it waits for block RAM to wake, and lets the host read the program back.
`default_nettype none

module top (
    input  wire        clk,
    input  wire        reset,
    input  wire        start,
    output wire        busy,
    input  wire [20:0] host_address,
    input  wire        host_write,
    input  wire [31:0] host_in,
    output wire [31:0] host_out
);
    // Block RAM reads 0 for about 36 cycles after configuration. Look busy for 64.
    reg  [6:0] age = 7'd0;
    wire       waking = !age[6];
    always @(posedge clk) if (waking) age <= age + 1'b1;

    // An idle core fetches from the address on its `host_in`, into its wire `word`. flow.py has
    // Yosys make a port of that wire.
    wire [31:0] word, data;
    wire        running;
    reg         reads_program = 1'b0;
    always @(posedge clk) reads_program <= host_address[20:19] == 2'd0 && !busy;

    ucurve_core core (
        .clk(clk), .reset(reset || waking), .start(start), .busy(running),
        .host_address(host_address), .host_write(host_write),
        .host_in(start || host_write ? host_in : {16'd0, host_address[18:3]}), .host_out(data),
        .stream_read(), .stream_in(16'd0), .stream_write(), .stream_out(), .word(word)
    );

    assign busy = running || waking;
    assign host_out = reads_program && !busy ? word : data;
endmodule

`default_nettype wire
