// The double-length product of two slots, column by column, on one word-by-word multiplier.
//
// Words i and j are addressed from the cycle after `start` on, a pair in each cycle. They then
// take a cycle each to arrive, to be multiplied and to be accumulated.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_product (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,

    output reg  [`UCURVE_ADDRESS_BITS-1:0] i, j,
    input  wire [`UCURVE_WORD_BITS-1:0]    a_i, b_j,

    output reg                             write,
    output reg  [`UCURVE_ADDRESS_BITS-1:0] write_index,
    output wire [`UCURVE_WORD_BITS-1:0]    write_word,
    output reg                             done  // with the last write
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;
    localparam COLUMN_BITS = 2 * W + $clog2(`UCURVE_WORDS + 1);
    localparam [A-1:0] LAST = `UCURVE_WORDS - 1;

    reg  reading;
    wire ends_column = reading && (i == 0 || j == LAST);
    wire ends_product = reading && i == LAST && j == LAST;

    always @(posedge clk) begin
        if (start) {i, j} <= 0;
        else if (ends_column) {i, j} <= j == LAST ? {LAST, i + 1'b1} : {j + 1'b1, {A{1'b0}}};
        else if (reading) {i, j} <= {i - 1'b1, j + 1'b1};
        reading <= !reset && (start || (reading && !ends_product));
    end

    // Bit n is what held n cycles ago.
    reg [2:1] was_reading;
    reg [3:1] ended_column;
    reg [4:1] ended_product;

    always @(posedge clk) begin
        was_reading <= {was_reading[1], reading};
        ended_column <= {ended_column[2:1], ends_column};
        ended_product <= {ended_product[3:1], ends_product};
        write <= ended_column[3] || ended_product[4];  // the top word is the last column's carry
        done <= ended_product[4];
        if (reset) {was_reading, ended_column, ended_product, write, done} <= 0;
    end

    reg [W-1:0]           left, right;
    reg [2*W-1:0]         product;
    reg [COLUMN_BITS-1:0] column;

    assign write_word = column[W-1:0];

    always @(posedge clk) begin
        {left, right} <= {a_i, b_j};
        product <= was_reading[2] ? left * right : 0;
        column <= (write ? column >> W : column) + {{COLUMN_BITS-2*W{1'b0}}, product};
        if (write) write_index <= write_index + 1'b1;
        if (start) {product, column, write_index} <= 0;
    end
endmodule

`default_nettype wire
