// The key register: a memory of single bits that the host can only write, read from the top down.
// A run leaves the bits as they are, and the next begins at the top again.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_key (
    input  wire        clk,
    input  wire        busy,
    input  wire        host_write,
    input  wire [15:0] host_address,
    input  wire        host_bit,

    input  wire        advance,
    output reg         done = 1'b0,
    output wire        swap  // for a READ that began in the last cycle, before its own advance
);
    localparam DEPTH = `UCURVE_KEY_DEPTH, ADDRESS = `UCURVE_KEY_ADDRESS_BITS;
    localparam [31:0] TOP = DEPTH - 1;

    reg               bits [0:DEPTH-1];
    reg [ADDRESS-1:0] position = 0;
    reg               fetched = 1'b0, was_done = 1'b0, advanced = 1'b0, previous = 1'b0;
    wire              current = fetched && !was_done;

    integer i;
    initial for (i = 0; i < DEPTH; i = i + 1) bits[i] = 1'b0;

    always @(posedge clk)
        if (host_write && {16'd0, host_address} < DEPTH)
            bits[host_address[ADDRESS-1:0]] <= host_bit;
        else
            fetched <= bits[position];

    always @(posedge clk) begin
        if (advance && position == 0) done <= 1'b1;
        if (advance && position != 0) position <= position - 1'b1;
        {was_done, advanced} <= {done, advance};
        if (advanced) previous <= current;
        if (!busy) {position, done, previous} <= {TOP[ADDRESS-1:0], 2'b00};
    end

    assign swap = `UCURVE_CSWAP_VERSION == 2 ? current != previous : current;
endmodule

`default_nettype wire
