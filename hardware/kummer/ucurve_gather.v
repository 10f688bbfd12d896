// Joins pieces that come one a cycle, low piece first, and keeps the low BITS of them.
// The number is whole for one cycle: the one after its last piece.
`default_nettype none

module ucurve_gather #(
    parameter BITS = 136,
    parameter PIECES = 4,
    parameter PIECE_BITS = 34
) (
    input  wire                  clk,
    input  wire [PIECE_BITS-1:0] piece,
    output wire [BITS-1:0]       whole
);
    reg  [PIECES*PIECE_BITS-1:0]     pieces = 0;
    wire [(PIECES+1)*PIECE_BITS-1:0] line = {piece, pieces};

    always @(posedge clk) pieces <= line[PIECE_BITS +: PIECES*PIECE_BITS];
    assign whole = pieces[BITS-1:0];

    wire unused = &{1'b0, line[PIECE_BITS-1:0]};
endmodule

`default_nettype wire
