// Subtracts integers. Flip-flops cut the carry chain into at most CYCLES pieces, so the borrow
// crosses one piece in a cycle, and the result is right once the operands have held for CYCLES.
`default_nettype none

module ucurve_subtractor #(
    parameter WIDTH = 163,
    parameter CYCLES = 4
) (
    input  wire             clk,
    input  wire [WIDTH-1:0] a,
    input  wire [WIDTH-1:0] b,
    output wire [WIDTH-1:0] difference,
    output wire             borrow
);
    localparam PIECE = (WIDTH + CYCLES - 1) / CYCLES;
    localparam PIECES = (WIDTH + PIECE - 1) / PIECE;

    wire [PIECES-1:0] borrows_out;
    reg  [PIECES-1:0] borrows_in;

    always @(posedge clk) borrows_in <= borrows_out << 1;
    assign borrow = borrows_out[PIECES-1];

    genvar i;
    generate
        for (i = 0; i < PIECES; i = i + 1) begin : pieces
            localparam LOW = i * PIECE;
            localparam BITS = i < PIECES - 1 ? PIECE : WIDTH - LOW;

            assign {borrows_out[i], difference[LOW +: BITS]} =
                {1'b0, a[LOW +: BITS]} - {1'b0, b[LOW +: BITS]} - {{BITS{1'b0}}, borrows_in[i]};
        end
    endgenerate
endmodule

`default_nettype wire
