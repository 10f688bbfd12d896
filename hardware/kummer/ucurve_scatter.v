// Cuts a number into pieces, one a cycle, low piece first, and zeros after the last.
// The first piece leaves in the cycle of `first`, which is the only one in which `whole` matters.
`default_nettype none

module ucurve_scatter #(
    parameter BITS = 136,
    parameter PIECE_BITS = 34
) (
    input  wire                  clk,
    input  wire                  first,
    input  wire [BITS-1:0]       whole,
    output wire [PIECE_BITS-1:0] piece
);
    reg  [BITS-1:0] rest = 0;
    wire [BITS-1:0] left = first ? whole : rest;

    always @(posedge clk) rest <= left >> PIECE_BITS;
    assign piece = left[PIECE_BITS-1:0];
endmodule

`default_nettype wire
