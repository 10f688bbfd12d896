// The AddSub and Mult units on one data memory's bus.
//
// A READ's words come from memory a cycle after its controls, and are gathered into two elements.
// So a unit starts ELEMENT_WORDS + 1 cycles after the controls. A WRITE takes whatever its unit
// shows in its first cycle, and cuts that into words.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_cluster #(
    parameter UNITS = `UCURVE_ADDSUBS + `UCURVE_MULTS
) (
    input  wire                         clk,
    input  wire                         reading,
    input  wire                         first,
    input  wire [UNITS-1:0]             unit,  // one bit for each, the AddSubs lowest
    input  wire                         subtract,
    input  wire [`UCURVE_WORD_BITS-1:0] word_a,
    input  wire [`UCURVE_WORD_BITS-1:0] word_b,
    output wire [`UCURVE_WORD_BITS-1:0] last_a,  // the last cycle's words
    output wire [`UCURVE_WORD_BITS-1:0] last_b,
    output wire [`UCURVE_WORD_BITS-1:0] result_word
);
    localparam BITS = `UCURVE_ELEMENT_BITS;
    localparam WORDS = `UCURVE_ELEMENT_WORDS, WORD = `UCURVE_WORD_BITS;

    wire [BITS-1:0]  a, b;
    wire [UNITS-1:0] starts;
    wire             subtracts;

    ucurve_gather #(.BITS(BITS), .PIECES(WORDS), .PIECE_BITS(WORD)) a_words (
        .clk(clk), .piece(word_a), .whole(a)
    );
    ucurve_gather #(.BITS(BITS), .PIECES(WORDS), .PIECE_BITS(WORD)) b_words (
        .clk(clk), .piece(word_b), .whole(b)
    );
    ucurve_delay #(.BITS(UNITS + 1), .CYCLES(WORDS + 1)) until_gathered (
        .clk(clk), .in({subtract, unit & {UNITS{reading && first}}}), .out({subtracts, starts})
    );
    assign {last_a, last_b} = {a[BITS-1 -: WORD], b[BITS-1 -: WORD]};

    wire [UNITS*BITS-1:0] results;

    genvar n;
    generate
        for (n = 0; n < `UCURVE_ADDSUBS; n = n + 1) begin : addsubs
            ucurve_addsub addsub (
                .clk(clk), .start(starts[n]), .subtract(subtracts), .a(a), .b(b),
                .result(results[n*BITS +: BITS])
            );
        end
        for (n = `UCURVE_ADDSUBS; n < UNITS; n = n + 1) begin : mults
            ucurve_mult mult (
                .clk(clk), .start(starts[n]), .a(a), .b(b), .result(results[n*BITS +: BITS])
            );
        end
    endgenerate

    reg [BITS-1:0] result;
    integer i;
    always @* begin
        result = 0;
        for (i = 0; i < UNITS; i = i + 1) result = result | (unit[i] ? results[i*BITS +: BITS] : 0);
    end

    ucurve_scatter #(.BITS(BITS), .PIECE_BITS(WORD)) result_words (
        .clk(clk), .first(first), .whole(result), .piece(result_word)
    );
endmodule

`default_nettype wire
