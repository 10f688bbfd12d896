// The low BITS of x * y, two cycles later: one for products of 17 by 17 bits, which the DSP
// blocks of most FPGAs can hold, and one for their sum.
`default_nettype none

module ucurve_product #(
    parameter X_BITS = 34,
    parameter Y_BITS = 34,
    parameter BITS = X_BITS + Y_BITS
) (
    input  wire              clk,
    input  wire [X_BITS-1:0] x,
    input  wire [Y_BITS-1:0] y,
    output reg  [BITS-1:0]   product = 0
);
    localparam TILE = 17;
    localparam ROWS = (X_BITS + TILE - 1) / TILE, COLUMNS = (Y_BITS + TILE - 1) / TILE;
    localparam SUM_BITS = (ROWS + COLUMNS) * TILE;

    wire [ROWS*TILE-1:0]    wide_x = {{(ROWS*TILE-X_BITS){1'b0}}, x};
    wire [COLUMNS*TILE-1:0] wide_y = {{(COLUMNS*TILE-Y_BITS){1'b0}}, y};

    genvar i;
    generate
        for (i = 0; i < ROWS * COLUMNS; i = i + 1) begin : tiles
            localparam X_LOW = i / COLUMNS * TILE, Y_LOW = i % COLUMNS * TILE;

            reg [2*TILE-1:0] tile = 0;
            always @(posedge clk) tile <= wide_x[X_LOW +: TILE] * wide_y[Y_LOW +: TILE];

            wire [SUM_BITS-1:0] term = {{(SUM_BITS-2*TILE){1'b0}}, tile} << (X_LOW + Y_LOW);
            wire [SUM_BITS-1:0] sum;
            if (i == 0) begin : first
                assign sum = term;
            end else begin : later
                assign sum = tiles[i-1].sum + term;
            end
        end
    endgenerate

    wire [SUM_BITS-1:0] total = tiles[ROWS*COLUMNS-1].sum;
    always @(posedge clk) product <= total[BITS-1:0];

    wire unused = &{1'b0, total};
endmodule

`default_nettype wire
